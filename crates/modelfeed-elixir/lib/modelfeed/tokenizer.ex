defmodule Modelfeed.Tokenizer do
  @moduledoc """
  A model's tokenizer: text to a `Modelfeed.Encoding`, and ids to text.
  """

  alias Modelfeed.{Encoding, Error, Native, PostProcessor}

  defstruct [:resource]

  @type t :: %__MODULE__{resource: reference()}

  @typedoc "A text or a pair of texts."
  @type input :: String.t() | {String.t(), String.t()}

  @typedoc "An option of `encode/3`."
  @type encode_option ::
          {:add_special_tokens | :overflowing, boolean()}
          | {:allowed_special, :all | [String.t()]}
          | {:max_length | :stride, non_neg_integer()}
          | {:strategy, :longest_first | :only_first | :only_second}
          | {:direction, Encoding.direction()}

  @doc """
  Loads the `tokenizer.json` of a model folder, or Qwen-VL's `qwen.tiktoken`, with its config.
  """
  @spec from_folder(String.t()) :: {:ok, t()} | {:error, Error.t()}
  def from_folder(folder), do: Native.tokenizer_from_folder(folder)

  @doc "Its post-processor, if it has one."
  @spec get_post_processor(t()) :: PostProcessor.t() | nil
  def get_post_processor(tokenizer), do: Native.tokenizer_post_processor(tokenizer)

  @doc """
  A tokenizer with another post-processor, or with none. The two share one vocabulary.

  Raises `ArgumentError` if the post-processor cannot process a single text, or repeats it.
  """
  @spec set_post_processor(t(), PostProcessor.t() | nil) :: t()
  def set_post_processor(tokenizer, post_processor) do
    Native.tokenizer_with_post_processor(tokenizer, post_processor)
  end

  @doc """
  Encodes a text or a pair.

  ## Options

    * `:add_special_tokens` - whether the post-processor adds its tokens. Default: `true`
    * `:allowed_special` - the special tokens that count when the text holds them. Others are
      ordinary text, so give `[]` for a stranger's text. Default: `:all`
    * `:max_length` - truncates to this length, special tokens included. The options below apply
      only with it
    * `:overflowing` - whether what is cut off is kept as overflow windows. The windows of a pair are
      joined each with each, so give `false` for long pairs. Default: `true`
    * `:stride` - how many tokens each window repeats from the one before. Default: `0`
    * `:strategy` - which text of a pair is truncated. Default: `:longest_first`
    * `:direction` - the end that is cut off. Default: `:right`
  """
  @spec encode(t(), input(), [encode_option()]) :: {:ok, Encoding.t()} | {:error, Error.t()}
  def encode(tokenizer, input, opts \\ []), do: Native.tokenizer_encode(tokenizer, input, opts)

  @doc "`encode/3` of each input. It does not pad."
  @spec encode_batch(t(), [input()], [encode_option()]) ::
          {:ok, [Encoding.t()]} | {:error, Error.t()}
  def encode_batch(tokenizer, inputs, opts \\ []), do: each(inputs, &encode(tokenizer, &1, opts))

  @doc """
  The text of `ids`. Bytes that are not UTF-8 become U+FFFD, and an id outside the vocabulary is
  refused.

  ## Options

    * `:skip_special_tokens` - whether special tokens are left out. Default: `true`
  """
  @spec decode(t(), [non_neg_integer()], skip_special_tokens: boolean()) ::
          {:ok, String.t()} | {:error, Error.t()}
  def decode(tokenizer, ids, opts \\ []), do: Native.tokenizer_decode(tokenizer, ids, opts)

  @doc "`decode/3` of each list of ids."
  @spec decode_batch(t(), [[non_neg_integer()]], skip_special_tokens: boolean()) ::
          {:ok, [String.t()]} | {:error, Error.t()}
  def decode_batch(tokenizer, rows, opts \\ []), do: each(rows, &decode(tokenizer, &1, opts))

  @doc "The id of a token, spelt as the vocabulary spells it."
  @spec token_to_id(t(), String.t()) :: non_neg_integer() | nil
  def token_to_id(tokenizer, token), do: Native.tokenizer_token_to_id(tokenizer, token)

  @doc "The token with this id, spelt as the vocabulary spells it."
  @spec id_to_token(t(), non_neg_integer()) :: String.t() | nil
  def id_to_token(tokenizer, id), do: Native.tokenizer_id_to_token(tokenizer, id)

  @doc "The number of tokens, added ones included."
  @spec get_vocab_size(t()) :: non_neg_integer()
  def get_vocab_size(tokenizer), do: Native.tokenizer_vocab_size(tokenizer)

  defp each(inputs, call, done \\ [])
  defp each([], _call, done), do: {:ok, Enum.reverse(done)}

  defp each([input | rest], call, done) do
    case call.(input) do
      {:ok, output} -> each(rest, call, [output | done])
      {:error, error} -> {:error, %{error | index: length(done)}}
    end
  end

  defp each(_inputs, _call, _done), do: raise(ArgumentError, "a batch must be a list")

  defimpl Inspect do
    def inspect(tokenizer, opts) do
      Modelfeed.Inspection.of(tokenizer, [vocab_size: @for.get_vocab_size(tokenizer)], opts)
    end
  end
end
