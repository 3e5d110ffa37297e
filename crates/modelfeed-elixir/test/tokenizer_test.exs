defmodule Modelfeed.TokenizerTest do
  use ExUnit.Case, async: true

  import Modelfeed.Fixtures

  alias Modelfeed.{Encoding, PostProcessor, Tokenizer}

  # transformers counts characters.
  defp in_characters(text, byte),
    do: text |> binary_part(0, byte) |> String.to_charlist() |> length()

  test "every kind of tokenizer equals transformers" do
    for %{"text" => text} = row <- rows(:text, "encodings.jsonl") do
      tokenizer = tokenizer(row["tokenizer"])
      encoding = ok(Tokenizer.encode(tokenizer, text))

      offsets =
        for {start, stop} <- Encoding.get_offsets(encoding),
            do: [in_characters(text, start), in_characters(text, stop)]

      assert row == %{
               row
               | "ids" => Encoding.get_ids(encoding),
                 "offsets" => offsets,
                 "decoded" => ok(Tokenizer.decode(tokenizer, row["ids"])),
                 "vocab_size" => Tokenizer.get_vocab_size(tokenizer)
             }
    end
  end

  test "Qwen-VL's equals tiktoken, with special tokens allowed or as text" do
    tokenizer = tokenizer("qwen-vl")
    rows = rows(:text, "tiktoken.jsonl")
    column = fn name -> Enum.map(rows, & &1[name]) end

    for {opts, name} <- [{[], "ids"}, {[allowed_special: []], "as_text"}] do
      encodings = ok(Tokenizer.encode_batch(tokenizer, column.("text"), opts))
      assert Enum.map(encodings, &Encoding.get_ids/1) == column.(name)
    end

    cut = for row <- rows, do: Enum.take(row["ids"], row["cut"])
    texts = Tokenizer.decode_batch(tokenizer, cut, skip_special_tokens: false)
    assert texts == {:ok, column.("replace")}
  end

  test "setting a post-processor leaves the first tokenizer as it was" do
    bert = tokenizer("bert")
    bare = Tokenizer.set_post_processor(bert, nil)
    assert Tokenizer.get_post_processor(bare) == nil
    json = bert |> Tokenizer.get_post_processor() |> PostProcessor.to_json()
    assert json == ~s({"type":"BertProcessing","sep":["[SEP]",3],"cls":["[CLS]",2]})
  end

  test "a long pair is truncated without its overflow windows" do
    {bert, text} = {tokenizer("bert"), String.duplicate("red ", 100_000)}
    cut = ok(Tokenizer.encode(bert, {text, text}, max_length: 5, overflowing: false))
    assert columns(cut) == columns(ok(Tokenizer.encode(bert, {"red", "red"})))
  end

  test "tokens and ids are looked up" do
    bert = tokenizer("bert")
    assert {Tokenizer.token_to_id(bert, "[SEP]"), Tokenizer.id_to_token(bert, 2)} == {3, "[CLS]"}
    assert {Tokenizer.token_to_id(bert, "?!"), Tokenizer.id_to_token(bert, 9999)} == {nil, nil}
    assert inspect(tokenizer("qwen")) == "#Modelfeed.Tokenizer<[vocab_size: 332]>"
  end

  test "bad input is refused with its kind" do
    bert = tokenizer("bert")
    assert_refused(Tokenizer.from_folder(path(:text, "templates")), :model, "tokenizer.json")
    assert_refused(Tokenizer.decode(bert, [70_000]), :request, "id 70000")
    assert_refused(Tokenizer.encode(bert, "a", allowed_special: ["<x>"]), :option, "<x>")
    assert_refused(Tokenizer.encode(bert, "a", max_length: 1), :request, "2 special tokens")

    batch = Tokenizer.encode_batch(bert, ["a", {"b", <<"caf", 0xE9>>}])
    assert assert_refused(batch, :request, "the second text is not UTF-8 from byte 3").index == 1
  end
end
