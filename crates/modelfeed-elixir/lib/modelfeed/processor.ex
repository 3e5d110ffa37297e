defmodule Modelfeed.Processor do
  @moduledoc """
  Turns chats with images and video into the tensors that one model takes.

  The options are `t:load_option/0` and `t:call_option/0`. The package's README says what each
  means, and describes requests.
  """

  alias Modelfeed.{Error, Native, Plan, Tensor, Tokenizer}

  require Logger

  defstruct [:resource]

  @type t :: %__MODULE__{resource: reference()}

  @typedoc "A request or a dataset's row, with atoms or strings for keys. A list keeps their order."
  @type request :: map() | [{atom() | String.t(), term()}]

  @typedoc "One request, a batch of them, or the JSON text of either."
  @type requests :: request() | [request()] | String.t()

  @typedoc "An option that `from_folder/2` sets for all calls, and that each call can replace."
  @type option ::
          {:dtype, :f32 | :bf16 | :f16 | :u8}
          | {:resampler, :torchvision | :pillow | :pillow_12}
          | {:alpha, :white | :drop}
          | {:min_pixels | :max_pixels | :num_frames | :threads, pos_integer() | nil}
          | {:max_tokens | :pad_to | :pad_to_multiple_of, pos_integer() | nil}
          | {:fps, number() | nil}
          | {:padding_side, :left | :right}
          | {:overflow, :error | :shrink_images | :drop_turns | :drop_last_turns}
          | {:labels | :positions, boolean()}
          | {:label_turns, :all | :last}
          | {:allow_special, :all | [String.t()]}
          | {:chat_template | :pad_token | :ffmpeg | :ffprobe, String.t()}
          | {:mm_processor_kwargs | :limits, map() | keyword()}

  @typedoc "An option of `from_folder/2`."
  @type load_option ::
          option()
          | {:media_root, String.t() | false}
          | {:unconfined, boolean()}
          | {:cache_bytes, non_neg_integer()}

  @typedoc "An option of one call."
  @type call_option ::
          option() | {:timeout, timeout()} | {:downloads, %{String.t() => binary()}}

  @doc """
  Loads a model folder. It needs the configs, the vocabulary and the chat template, and no weights.

  By default a request may name any file. A server should set `:media_root`.
  """
  @spec from_folder(String.t(), [load_option()]) :: {:ok, t()} | {:error, Error.t()}
  def from_folder(folder, opts \\ []), do: Native.processor_from_folder(folder, opts)

  @doc """
  Gives the tensors of a padded batch by name. One request is a batch of one. Notices are logged as
  warnings.
  """
  @spec encode(t(), requests(), [call_option()]) ::
          {:ok, %{String.t() => Tensor.t()}} | {:error, Error.t()}
  def encode(processor, requests, opts \\ []) do
    processor |> Native.processor_encode(requests, opts, Native.now()) |> log_notices()
  end

  @doc """
  Works out lengths, shapes and the place of each image, and decodes none.
  `Modelfeed.Plan.encode/1` then gives the tensors.
  """
  @spec plan(t(), requests(), [call_option()]) :: {:ok, Plan.t()} | {:error, Error.t()}
  def plan(processor, requests, opts \\ []) do
    Native.processor_plan(processor, requests, opts, Native.now())
  end

  @doc """
  Gives the prompt that the chat template writes for one request. Notices are logged as warnings.
  """
  @spec render(t(), request() | String.t(), [call_option()]) ::
          {:ok, String.t()} | {:error, Error.t()}
  def render(processor, request, opts \\ []) do
    processor |> Native.processor_render(request, opts, Native.now()) |> log_notices()
  end

  @doc """
  Lists the http(s) URLs that requests name, each once. Download them, and pass their bytes to a
  call as `:downloads`.
  """
  @spec urls(requests()) :: {:ok, [String.t()]} | {:error, Error.t()}
  def urls(requests) do
    with {:ok, urls} <- Native.processor_urls(requests), do: {:ok, Enum.uniq(urls)}
  end

  @doc "The model's tokenizer, to decode its answers with. An image encoder's has no token."
  @spec get_tokenizer(t()) :: Tokenizer.t()
  def get_tokenizer(processor), do: Native.processor_tokenizer(processor)

  defp log_notices({:ok, value, notices}) do
    for notice <- notices, do: Logger.warning("modelfeed: " <> notice)
    {:ok, value}
  end

  defp log_notices({:error, error}), do: {:error, error}

  defimpl Inspect do
    def inspect(processor, opts) do
      Modelfeed.Inspection.of(processor, [family: Native.processor_family(processor)], opts)
    end
  end
end
