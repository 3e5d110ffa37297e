defmodule Modelfeed.Error do
  @moduledoc """
  Why a call was refused. It comes as `{:error, error}`, and can be raised.

    * `:kind` - whose fault it is
    * `:message` - the place and the cause, in the words of the `modelfeed` command
    * `:limit` - for the kind `:limit`, the name of the limit that was passed
    * `:index` - in a batch of several, the index of the input at fault
  """

  defexception [:kind, :message, :limit, :index]

  @typedoc "Whose fault it is. A later release may add kinds."
  @type kind ::
          :request
          | :option
          | :media
          | :budget
          | :limit
          | :model
          | :network
          | :system
          | :internal
          | :deadline

  @type t :: %__MODULE__{
          kind: kind(),
          message: String.t(),
          limit: String.t() | nil,
          index: non_neg_integer() | nil
        }
end
