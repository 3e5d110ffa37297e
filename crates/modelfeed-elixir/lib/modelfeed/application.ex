defmodule Modelfeed.Application do
  @moduledoc false

  use Application

  @impl true
  def start(_type, _args) do
    # The VM ignores SIGCHLD, and the system then discards the exit status of FFmpeg's programs.
    if match?({:unix, _}, :os.type()), do: :os.set_signal(:sigchld, :default)
    Supervisor.start_link([], strategy: :one_for_one)
  end
end
