defmodule Modelfeed.Inspection do
  @moduledoc false

  import Inspect.Algebra

  # How a struct that holds only a reference is shown: `#Modelfeed.Encoding<[length: 2]>`.
  @spec of(struct(), keyword(), Inspect.Opts.t()) :: Inspect.Algebra.t()
  def of(%module{}, fields, opts) do
    concat(["#", inspect(module), "<", to_doc(fields, %{opts | charlists: :as_lists}), ">"])
  end
end
