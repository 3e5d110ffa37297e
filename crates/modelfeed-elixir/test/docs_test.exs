defmodule Modelfeed.DocsTest do
  use ExUnit.Case

  test "every public function has a spec and a doc" do
    functions =
      for module <- Application.spec(:modelfeed, :modules),
          {:docs_v1, _, _, _, %{"en" => _}, _, docs} <- [Code.fetch_docs(module)],
          {{:function, name, arity}, _, _, doc, _} <- docs,
          name not in [:__struct__, :exception, :message] do
        {:ok, specs} = Code.Typespec.fetch_specs(module)
        assert is_map(doc) and List.keymember?(specs, {name, arity}, 0), "#{module}.#{name}"
      end

    assert length(functions) > 40
  end

  # The examples state their results as matches.
  test "the README's examples run" do
    readme = File.read!(Path.expand("../README.md", __DIR__))
    examples = for [_, code] <- Regex.scan(~r/^```elixir\n(?!# )(.*?)^```/ms, readme), do: code
    assert length(examples) > 3
    File.cd!(Path.expand("../../..", __DIR__), fn -> Code.eval_string(Enum.join(examples)) end)
  end
end
