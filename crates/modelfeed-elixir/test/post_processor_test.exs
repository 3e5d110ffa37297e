defmodule Modelfeed.PostProcessorTest do
  use ExUnit.Case, async: true

  import Modelfeed.Fixtures

  alias Modelfeed.{Encoding, PostProcessor, TestJson, Tokenizer}

  @sep {"[SEP]", 102}
  @cls {"[CLS]", 101}

  defp build("bert"), do: PostProcessor.bert(@sep, @cls)
  defp build("roberta"), do: PostProcessor.roberta(@sep, @cls)
  defp build("roberta, untrimmed"), do: PostProcessor.roberta(@sep, @cls, trim_offsets: false)
  defp build("roberta, no prefix"), do: PostProcessor.roberta(@sep, @cls, add_prefix_space: false)
  defp build("byte_level"), do: PostProcessor.byte_level()
  defp build("byte_level, untrimmed"), do: PostProcessor.byte_level(trim_offsets: false)
  defp build("sequence"), do: PostProcessor.sequence([build("byte_level"), build("template")])

  defp build("template") do
    pair = "$B:2 [SEP] $A:1 [CLS]:3"
    PostProcessor.template(single: "[CLS] $A:1", pair: pair, special_tokens: [@sep, @cls])
  end

  defp cases,
    do: for(row <- rows(:elixir, "post_processors.jsonl"), do: {row, build(row["name"])})

  test "each kind tells its type, counts its tokens and has the JSON of tokenizers" do
    for {row, processor} <- cases() do
      [type | _] = String.split(row["name"], ",")
      assert PostProcessor.info(processor) == %{"post_processor_type" => type}
      assert inspect(processor) == ~s(#Modelfeed.PostProcessor<[post_processor_type: "#{type}"]>)

      added = [PostProcessor.added_tokens(processor), PostProcessor.added_tokens(processor, true)]
      assert added == row["added"]

      json = PostProcessor.to_json(processor)
      assert json |> TestJson.decode() |> TestJson.to_maps() == row["json"]
      assert json |> PostProcessor.from_json() |> ok() |> PostProcessor.to_json() == json
    end
  end

  test "each kind gives the encodings of tokenizers, by itself and in a tokenizer" do
    bare = Tokenizer.set_post_processor(tokenizer("roberta"), nil)

    for {%{"texts" => [first, second]} = row, processor} <- cases() do
      {:ok, [one, other]} = Tokenizer.encode_batch(bare, [first, second])
      tokenizer = Tokenizer.set_post_processor(bare, processor)

      for {name, texts, encodings, opts} <- [
            {"single", first, one, []},
            {"pair", {first, second}, {one, other}, []},
            {"bare", {first, second}, {one, other}, [add_special_tokens: false]}
          ] do
        expected = {row["name"], row[name]}
        processed = ok(PostProcessor.process(processor, encodings, opts))
        assert {row["name"], columns(processed)} == expected
        assert {row["name"], columns(ok(Tokenizer.encode(tokenizer, texts, opts)))} == expected
      end
    end
  end

  test "the tokens of another tokenizer can be processed" do
    {%{"single" => expected}, bert} = hd(cases())

    tokens =
      for {id, token, [start, stop], word} when word != nil <-
            Enum.zip(Enum.map(~w(ids tokens offsets word_ids), &expected[&1])),
          do: {id, token, {start, stop}, word}

    assert columns(ok(PostProcessor.process(bert, Encoding.new(tokens)))) == expected
  end

  test "a bad template raises" do
    for {opts, words} <- [
          {[single: "$A [SEP]"], "not among the special tokens"},
          {[single: "$C"], "piece 1 of the single template"},
          {[single: "$A $B"], "only a pair has"},
          {[pair: "$A"], "leaves out $B"}
        ] do
      assert assert_raise(ArgumentError, fn -> PostProcessor.template(opts) end).message =~ words
    end

    twice = PostProcessor.template(single: "$A $A")

    assert_raise ArgumentError, ~r/exactly once/, fn ->
      Tokenizer.set_post_processor(tokenizer("bert"), twice)
    end
  end

  test "bad JSON and a sequence that cannot run are refused" do
    assert_refused(PostProcessor.from_json(~s({"type": "Other"})), :model, "Other")
    assert_refused(PostProcessor.from_json(<<255>>), :model, "line 1")

    after_template = PostProcessor.sequence([build("template"), build("template")])
    text = Encoding.new([{1, "a", {0, 1}, 0}])
    assert_refused(PostProcessor.process(after_template, {text, text}), :model, "got 4")
  end
end
