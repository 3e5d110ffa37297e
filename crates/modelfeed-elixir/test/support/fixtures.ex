defmodule Modelfeed.Fixtures do
  @moduledoc false

  import ExUnit.Assertions

  alias Modelfeed.{Encoding, Error, Processor, TestJson, Tokenizer}

  @crates Path.expand("../../..", __DIR__)

  def path(:elixir, name), do: Path.join([@crates, "modelfeed-elixir/test/fixtures", name])
  def path(:text, name), do: Path.join([@crates, "text-encoder/tests/fixtures", name])
  def path(:vision, name), do: Path.join([@crates, "vlm-processors/tests/fixtures", name])
  def path(:clips, name), do: Path.join([@crates, "video-frames/tests/clips", name])

  # The lines of a fixture as maps. Requests keep the order of their keys.
  def rows(owner, name) do
    [_ | _] =
      for line <- File.stream!(path(owner, name)) do
        Map.new(TestJson.decode(line), fn
          {key, value} when key in ["request", "requests"] -> {key, value}
          {key, value} -> {key, TestJson.to_maps(value)}
        end)
      end
  end

  def tokenizer(name), do: ok(Tokenizer.from_folder(path(:text, name)))

  def processor(model, opts \\ []) do
    opts = opts ++ [media_root: path(:vision, "pictures")]
    ok(Processor.from_folder(path(:vision, "models/#{model}"), opts))
  end

  def ok(result) do
    assert {:ok, value} = result
    value
  end

  def assert_refused(result, kind, words) do
    assert {:error, %Error{kind: ^kind} = error} = result
    assert Exception.message(error) =~ words
    error
  end

  # A request about an image, whose part has these keys.
  def about(image) do
    content = [Enum.into(image, %{type: :image}), %{type: :text, text: "What is this?"}]
    %{messages: [%{role: :user, content: content}]}
  end

  def say(content), do: %{messages: [%{role: "user", content: content}]}

  # An encoding as the generator of the fixtures writes it.
  def columns(encoding) do
    %{
      "ids" => Encoding.get_ids(encoding),
      "type_ids" => Encoding.get_type_ids(encoding),
      "tokens" => Encoding.get_tokens(encoding),
      "word_ids" => Encoding.get_word_ids(encoding),
      "offsets" => encoding |> Encoding.get_offsets() |> Enum.map(&Tuple.to_list/1),
      "attention_mask" => Encoding.get_attention_mask(encoding),
      "special_tokens_mask" => Encoding.get_special_tokens_mask(encoding),
      "overflowing" => encoding |> Encoding.get_overflowing() |> Enum.map(&Encoding.get_ids/1)
    }
  end

  def integers(%{type: {:s, 64}, data: data}), do: for(<<it::signed-native-64 <- data>>, do: it)
end
