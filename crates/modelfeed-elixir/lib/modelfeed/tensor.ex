defmodule Modelfeed.Tensor do
  @moduledoc """
  A tensor, as `Nx.from_binary/2` and `Nx.reshape/2` take it:

      tensor.data |> Nx.from_binary(tensor.type) |> Nx.reshape(tensor.shape)

  `:data` has the elements in row-major order. It is the memory that Rust filled, and is never
  copied, also not when it is sent to another process.
  """

  @derive {Inspect, except: [:data]}
  @enforce_keys [:data, :type, :shape]
  defstruct @enforce_keys

  @typedoc "An element type, as Nx spells it."
  @type type :: {:u, 8} | {:s, 32} | {:s, 64} | {:f, 16} | {:bf, 16} | {:f, 32}

  @type t :: %__MODULE__{data: binary(), type: type(), shape: tuple()}
end
