defmodule Modelfeed.EncodingTest do
  use ExUnit.Case, async: true

  import Modelfeed.Fixtures

  alias Modelfeed.{Encoding, Tokenizer}

  defp encode(name, text, opts \\ []), do: ok(Tokenizer.encode(tokenizer(name), text, opts))

  test "padding and truncation equal those of tokenizers" do
    for %{"length" => length} = row <- rows(:elixir, "lengths.jsonl") do
      opts =
        for {key, value} <- row["options"] do
          is_word = key in ["direction", "strategy"]
          {String.to_atom(key), if(is_word, do: String.to_atom(value), else: value)}
        end

      encoding =
        case {row["call"], row["texts"]} do
          {"pad", [text]} -> Encoding.pad(encode("bert", text), length, opts)
          {"truncate", [text]} -> Encoding.truncate(encode("bert", text), length, opts)
          {"encode", [one, other]} -> encode("bert", {one, other}, [max_length: length] ++ opts)
        end

      assert {row["call"], opts, columns(encoding)} == {row["call"], opts, row["encoding"]}
    end
  end

  test "lookups equal those of tokenizers" do
    [row] = rows(:elixir, "lookups.jsonl")
    pair = encode("roberta", List.to_tuple(row["texts"]))
    assert Encoding.get_sequence_ids(pair) == row["sequence_ids"]
    assert Encoding.get_length(pair) == length(row["sequence_ids"])
    assert Encoding.get_n_sequences(pair) == 2

    call = fn name, arguments -> apply(Encoding, String.to_atom(name), [pair | arguments]) end
    spans = fn found -> if is_list(found), do: List.to_tuple(found), else: found end

    for {name, all} <- row["of_tokens"], {found, token} <- Enum.with_index(all) do
      # Python leaves the sequence out, and the package `Tokenizers` has it.
      sequence = Enum.at(row["sequence_ids"], token)

      expected =
        if name == "token_to_sequence", do: found, else: found && {sequence, spans.(found)}

      assert {name, token, call.(name, [token])} == {name, token, expected}
    end

    for {name, both} <- row["searches"],
        {all, sequence} <- Enum.with_index(both),
        {found, key} <- Enum.with_index(all) do
      assert {name, key, call.(name, [key, sequence])} == {name, key, spans.(found)}
    end
  end

  test "a binary has the numbers of its list" do
    encoding = "bert" |> encode({"red", "circle"}) |> Encoding.pad(8)

    for column <- ~w(ids type_ids attention_mask special_tokens_mask) do
      binary = apply(Encoding, :"get_u32_#{column}", [encoding])
      list = apply(Encoding, :"get_#{column}", [encoding])
      assert for(<<it::native-32 <- binary>>, do: it) == list
    end
  end

  test "an encoding never changes, and shows its ids as numbers" do
    encoding = Encoding.new([{97, "a", {0, 1}, 0}, {98, "b", {1, 2}, nil}])
    assert encoding |> Encoding.pad(5) |> Encoding.truncate(4) |> Encoding.get_length() == 4
    assert inspect(encoding) == "#Modelfeed.Encoding<[length: 2, ids: [97, 98]]>"
  end

  test "a stride or a length that cannot be had is refused" do
    encoding = encode("bert", "a red circle")
    assert_refused(Encoding.truncate(encoding, 2, stride: 2), :option, "stride 2")
    assert_refused(Encoding.pad(encoding, 2 ** 60), :system, "not enough memory")
  end
end
