defmodule Modelfeed.Plan do
  @moduledoc """
  All about a batch that is known without decoding an image.

    * `:rows` - one `t:row/0` for each request
    * `:outputs` - the type and shape of each tensor, by its name
  """

  alias Modelfeed.{Error, Native, Tensor}

  @derive {Inspect, except: [:resource]}
  defstruct [:rows, :outputs, :resource]

  @type t :: %__MODULE__{
          rows: [row()],
          outputs: %{String.t() => %{type: Tensor.type(), shape: tuple()}},
          resource: reference()
        }

  @typedoc """
  One request. `:tokens` is its exact length without padding. `:notices` tell what was changed to
  fit a budget, and what the chat template leaves out.
  """
  @type row :: %{
          tokens: non_neg_integer(),
          images: [item()],
          videos: [item()],
          notices: [String.t()]
        }

  @typedoc """
  An image or a video, with the fields of `modelfeed plan --json`.

    * `:name` - its path or URL, else its number in the request
    * `:width`, `:height` - its size when upright; for a video, that of a frame
    * `:resized`, `:grid` - the size that it is resized to, and its tiles or patches
    * `:tokens` - the number of its tokens, markers included
    * `:start`, `:end` - the range from its first image token to its last, in the row without padding
    * `:offset`, `:length` - the range of all tokens that replace its placeholder
    * `:bytes` - the size of its pixels in the output
    * `:key` - a hash of its content and of all that changes its tensors
    * `:frame_count`, `:fps`, `:frames` - only for a video: its length, its rate and the chosen frames
  """
  @type item :: %{
          required(:name) => String.t(),
          required(:width | :height) => pos_integer(),
          required(:resized) => %{width: pos_integer(), height: pos_integer()},
          required(:grid) => %{columns: non_neg_integer(), rows: non_neg_integer()},
          required(:tokens | :start | :end | :offset | :length | :bytes) => non_neg_integer(),
          required(:key) => String.t(),
          optional(:frame_count) => pos_integer(),
          optional(:fps) => float(),
          optional(:frames) => [%{index: non_neg_integer(), time: float()}]
        }

  @doc """
  Decodes the images and videos, and gives the tensors that were planned, by name.

  The `:timeout` of `Modelfeed.Processor.plan/3` goes on counting.
  """
  @spec encode(t()) :: {:ok, %{String.t() => Tensor.t()}} | {:error, Error.t()}
  def encode(plan), do: Native.plan_encode(plan)
end
