defmodule Mix.Tasks.Compile.ModelfeedNif do
  @moduledoc false
  # Builds the native library with cargo. It is defined here, since it runs before `lib` is compiled.

  use Mix.Task.Compiler

  @impl true
  def run(_args) do
    installed = Path.join(Mix.Project.app_path(), "priv/modelfeed_nif" <> extension())
    unless File.exists?(installed), do: Mix.shell().info("Building the native library with cargo")
    built = File.read!(build())

    if File.read(installed) == {:ok, built} do
      {:noop, []}
    else
      # Writing over a library that a running VM has loaded would crash that VM.
      File.mkdir_p!(Path.dirname(installed))
      File.write!(installed <> ".new", built)
      File.rename!(installed <> ".new", installed)
      {:ok, []}
    end
  end

  defp build do
    cargo =
      System.find_executable(System.get_env("CARGO", "cargo")) ||
        Mix.raise("modelfeed is built with cargo, which was not found: install Rust")

    target = Path.expand(System.get_env("CARGO_TARGET_DIR", Path.join(__DIR__, "../../target")))
    args = ~w(build --release --locked --lib --package modelfeed-elixir --target-dir) ++ [target]

    case System.cmd(cargo, args, cd: __DIR__, into: IO.stream()) do
      {_, 0} -> Path.join([target, "release", file_of_cargo()])
      {_, status} -> Mix.raise("cargo could not build modelfeed (exit status #{status})")
    end
  end

  defp file_of_cargo do
    case :os.type() do
      {:win32, _} -> "modelfeed_nif.dll"
      {:unix, :darwin} -> "libmodelfeed_nif.dylib"
      {:unix, _} -> "libmodelfeed_nif.so"
    end
  end

  defp extension, do: if(match?({:win32, _}, :os.type()), do: ".dll", else: ".so")
end

defmodule Modelfeed.MixProject do
  use Mix.Project

  def project do
    [
      app: :modelfeed,
      version: version(),
      elixir: "~> 1.14",
      description: "Chats, images and video to the tensors that a model takes",
      compilers: [:modelfeed_nif | Mix.compilers()],
      elixirc_paths: if(Mix.env() == :test, do: ["lib", "test/support"], else: ["lib"]),
      xref: [exclude: [:crypto]]
    ]
  end

  def application do
    [extra_applications: [:logger]]
  end

  defp version do
    workspace = File.read!(Path.join(__DIR__, "../../Cargo.toml"))
    [_, version] = Regex.run(~r/^version = "(.+)"/m, workspace)
    version
  end
end
