defmodule Modelfeed.PostProcessor do
  @moduledoc """
  Adds special tokens to an encoding or a pair, sets type ids, and trims offsets.

  A constructor raises `ArgumentError` for a wrong type or a bad template.
  """

  alias Modelfeed.{Encoding, Error, Native}

  defstruct [:resource]

  @type t :: %__MODULE__{resource: reference()}

  @typedoc ~S(A special token and its id, such as `{"[SEP]", 102}`.)
  @type token :: {String.t(), non_neg_integer()}

  @doc """
  BERT's: `cls A sep`, or `cls A sep B sep` with type id 1 from `B` on.
  """
  @spec bert(sep :: token(), cls :: token()) :: t()
  def bert(sep, cls), do: Native.post_processor_bert(sep, cls)

  @doc """
  RoBERTa's: `cls A sep`, or `cls A sep sep B sep`, all with type id 0.

  ## Options

    * `:trim_offsets` - whether offsets leave out the spaces at either end of a token. Default: `true`
    * `:add_prefix_space` - whether the pre-tokenizer puts a space before the text. Default: `true`
  """
  @spec roberta(token(), token(), trim_offsets: boolean(), add_prefix_space: boolean()) :: t()
  def roberta(sep, cls, opts \\ []), do: Native.post_processor_roberta(sep, cls, opts)

  @doc """
  GPT-2's, which adds no token.

  ## Options

    * `:trim_offsets` - whether offsets leave out the spaces at either end of a token. Default: `true`
  """
  @spec byte_level(trim_offsets: boolean()) :: t()
  def byte_level(opts \\ []), do: Native.post_processor_byte_level(opts)

  @doc """
  Special tokens and texts in any order.

  A template is a list of pieces with spaces between them. `$A` and `$B` are the two texts, and any
  other piece is a special token. A piece has type id 0 unless it ends in another, as `$B:1` does.

  ## Options

    * `:single` - the template for one text. Default: `"$A"`
    * `:pair` - the template for a pair. Default: `"$A $B:1"`
    * `:special_tokens` - every token that the templates name
  """
  @spec template(single: String.t(), pair: String.t(), special_tokens: [token()]) :: t()
  def template(opts \\ []), do: Native.post_processor_template(opts)

  @doc """
  Runs post-processors one after another.
  """
  @spec sequence([t()]) :: t()
  def sequence(post_processors), do: Native.post_processor_sequence(post_processors)

  @doc """
  Tells which kind it is: `"post_processor_type"` is `"bert"`, `"roberta"`, `"byte_level"`,
  `"template"` or `"sequence"`.
  """
  @spec info(t()) :: %{String.t() => String.t()}
  def info(post_processor) do
    %{"post_processor_type" => Native.post_processor_type(post_processor)}
  end

  @doc """
  Reads the JSON text of the `post_processor` entry of `tokenizer.json`.
  """
  @spec from_json(String.t()) :: {:ok, t()} | {:error, Error.t()}
  def from_json(json), do: Native.post_processor_from_json(json)

  @doc """
  Writes the JSON text of the `post_processor` entry of `tokenizer.json`.
  """
  @spec to_json(t()) :: String.t()
  def to_json(post_processor), do: Native.post_processor_to_json(post_processor)

  @doc """
  Counts the special tokens that it adds to one text, or with `true` to a pair.
  """
  @spec added_tokens(t(), boolean()) :: non_neg_integer()
  def added_tokens(post_processor, pair? \\ false) do
    Native.post_processor_added_tokens(post_processor, pair?)
  end

  @doc """
  Makes one encoding of an encoding, or of a tuple of two. Overflow windows are processed too.

  ## Options

    * `:add_special_tokens` - with `false`, it only sets type ids and trims offsets. Default: `true`
  """
  @spec process(t(), Encoding.t() | {Encoding.t(), Encoding.t()}, add_special_tokens: boolean()) ::
          {:ok, Encoding.t()} | {:error, Error.t()}
  def process(post_processor, input, opts \\ []) do
    Native.post_processor_process(post_processor, input, opts)
  end

  defimpl Inspect do
    def inspect(post_processor, opts) do
      fields = for {key, value} <- @for.info(post_processor), do: {String.to_atom(key), value}
      Modelfeed.Inspection.of(post_processor, fields, opts)
    end
  end
end
