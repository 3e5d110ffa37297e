defmodule Modelfeed.Encoding do
  @moduledoc """
  The tokens of a text or of a pair of texts, with all that ties them back to it.

  Offsets and positions count UTF-8 bytes, as `binary_part/3` does. Words and positions count within
  one sequence: 0 is a single text or the first of a pair, and 1 the second. A lookup of something
  that does not exist gives `nil`.
  """

  alias Modelfeed.{Error, Native}

  defstruct [:resource]

  @type t :: %__MODULE__{resource: reference()}

  @typedoc "A token's id, or a count from 0."
  @type index :: non_neg_integer()

  @typedoc "A start, and an end that is not included."
  @type span :: {index(), index()}

  @typedoc "The end at which tokens are added or cut off."
  @type direction :: :left | :right

  @doc """
  Wraps the tokens of any other tokenizer, so that they can be post-processed.
  """
  @spec new([{id :: index(), token :: String.t(), offsets :: span(), word_id :: index() | nil}]) ::
          t()
  def new(tokens), do: Native.encoding_new(tokens)

  @doc "The number of tokens."
  @spec get_length(t()) :: index()
  def get_length(encoding), do: get(encoding, :length)

  @doc "The number of sequences: 2 for a pair."
  @spec get_n_sequences(t()) :: pos_integer()
  def get_n_sequences(encoding), do: get(encoding, :n_sequences)

  @doc "Each token's id in the vocabulary."
  @spec get_ids(t()) :: [index()]
  def get_ids(encoding), do: get(encoding, :ids)

  @doc "Each token's type id, also called its segment id."
  @spec get_type_ids(t()) :: [index()]
  def get_type_ids(encoding), do: get(encoding, :type_ids)

  @doc "0 for each padding token, and 1 for the others."
  @spec get_attention_mask(t()) :: [0 | 1]
  def get_attention_mask(encoding), do: get(encoding, :attention_mask)

  @doc "1 for each token that post-processing or padding added, and 0 for the text's own."
  @spec get_special_tokens_mask(t()) :: [0 | 1]
  def get_special_tokens_mask(encoding), do: get(encoding, :special_tokens_mask)

  @doc "`get_ids/1` as a binary of Nx's type `{:u, 32}`."
  @spec get_u32_ids(t()) :: binary()
  def get_u32_ids(encoding), do: get(encoding, :binary_ids)

  @doc "`get_type_ids/1` as a binary of Nx's type `{:u, 32}`."
  @spec get_u32_type_ids(t()) :: binary()
  def get_u32_type_ids(encoding), do: get(encoding, :binary_type_ids)

  @doc "`get_attention_mask/1` as a binary of Nx's type `{:u, 32}`."
  @spec get_u32_attention_mask(t()) :: binary()
  def get_u32_attention_mask(encoding), do: get(encoding, :binary_attention_mask)

  @doc "`get_special_tokens_mask/1` as a binary of Nx's type `{:u, 32}`."
  @spec get_u32_special_tokens_mask(t()) :: binary()
  def get_u32_special_tokens_mask(encoding), do: get(encoding, :binary_special_tokens_mask)

  @doc "Each token's spelling in the vocabulary."
  @spec get_tokens(t()) :: [String.t()]
  def get_tokens(encoding), do: get(encoding, :tokens)

  @doc "The word that each token belongs to: `nil` for one that was added."
  @spec get_word_ids(t()) :: [index() | nil]
  def get_word_ids(encoding), do: get(encoding, :word_ids)

  @doc "The sequence that each token belongs to: `nil` for one that was added."
  @spec get_sequence_ids(t()) :: [index() | nil]
  def get_sequence_ids(encoding), do: get(encoding, :sequence_ids)

  @doc "Where each token is in its text: `{0, 0}` for one that was added."
  @spec get_offsets(t()) :: [span()]
  def get_offsets(encoding), do: get(encoding, :offsets)

  @doc "The further windows that truncation made."
  @spec get_overflowing(t()) :: [t()]
  def get_overflowing(encoding), do: get(encoding, :overflowing)

  @doc "The sequence of the token at an index."
  @spec token_to_sequence(t(), index()) :: index() | nil
  def token_to_sequence(encoding, token), do: get(encoding, :token_to_sequence, token)

  @doc "The sequence of the token at an index, and its offsets there."
  @spec token_to_chars(t(), index()) :: {index(), span()} | nil
  def token_to_chars(encoding, token), do: get(encoding, :token_to_chars, token)

  @doc "The sequence of the token at an index, and its word there."
  @spec token_to_word(t(), index()) :: {index(), index()} | nil
  def token_to_word(encoding, token), do: get(encoding, :token_to_word, token)

  @doc "The indices of the tokens that spell a word."
  @spec word_to_tokens(t(), index(), index()) :: span() | nil
  def word_to_tokens(encoding, word, sequence \\ 0),
    do: get(encoding, :word_to_tokens, word, sequence)

  @doc "A word's offsets."
  @spec word_to_chars(t(), index(), index()) :: span() | nil
  def word_to_chars(encoding, word, sequence \\ 0),
    do: get(encoding, :word_to_chars, word, sequence)

  @doc "The index of the first token that covers a position."
  @spec char_to_token(t(), index(), index()) :: index() | nil
  def char_to_token(encoding, position, sequence \\ 0),
    do: get(encoding, :char_to_token, position, sequence)

  @doc "The word that covers a position."
  @spec char_to_word(t(), index(), index()) :: index() | nil
  def char_to_word(encoding, position, sequence \\ 0),
    do: get(encoding, :char_to_word, position, sequence)

  @doc """
  Pads the encoding and its overflow windows to `length`. Longer ones stay as they are.

  It gives an error only if the system refuses the memory.

  ## Options

    * `:direction` - the end that is padded. Default: `:right`
    * `:pad_id`, `:pad_type_id` - the id and the type id of the padding. Default: `0`
    * `:pad_token` - its spelling. Default: `"[PAD]"`
  """
  @spec pad(t(), index(),
          direction: direction(),
          pad_id: index(),
          pad_type_id: index(),
          pad_token: String.t()
        ) :: t() | {:error, Error.t()}
  def pad(encoding, length, opts \\ []), do: Native.encoding_pad(encoding, length, opts)

  @doc """
  Keeps `max_length` tokens. The rest become overflow windows of that length.

  Special tokens are cut like any others. To keep them, give `:max_length` to
  `Modelfeed.Tokenizer.encode/3`. It gives an error only if the stride is not less than `max_length`.

  ## Options

    * `:stride` - how many tokens each window repeats from the one before. Default: `0`
    * `:direction` - the end that is cut off. Default: `:right`
  """
  @spec truncate(t(), index(), stride: index(), direction: direction()) ::
          t() | {:error, Error.t()}
  def truncate(encoding, max_length, opts \\ []) do
    Native.encoding_truncate(encoding, max_length, opts)
  end

  defp get(encoding, getter, key \\ nil, sequence \\ nil) do
    with :long <- Native.encoding_get_short(encoding, getter, key, sequence) do
      Native.encoding_get(encoding, getter, key, sequence)
    end
  end

  defimpl Inspect do
    def inspect(encoding, opts) do
      fields = [length: @for.get_length(encoding), ids: @for.get_ids(encoding)]
      Modelfeed.Inspection.of(encoding, fields, opts)
    end
  end
end
