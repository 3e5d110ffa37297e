defmodule Modelfeed.TestJson do
  @moduledoc false
  # Reads the fixtures, which Python wrote. Elixir 1.14 has no JSON, and the package no dependency.
  # An object becomes a list of `{key, value}` in its order, or `%{}` if it is empty.

  def decode(text) do
    tokens = Regex.scan(~r/"(?:[^"\\]|\\.)*+"|[\[\]{}]|[\w.+-]+/, text)
    {value, []} = tokens |> List.flatten() |> value()
    value
  end

  def to_maps([{_, _} | _] = pairs), do: Map.new(pairs, fn {key, it} -> {key, to_maps(it)} end)
  def to_maps(items) when is_list(items), do: Enum.map(items, &to_maps/1)
  def to_maps(other), do: other

  defp value(["{", "}" | rest]), do: {%{}, rest}

  defp value(["{" | rest]) do
    {items, rest} = until("}", rest, [])
    {for([key, value] <- Enum.chunk_every(items, 2), do: {key, value}), rest}
  end

  defp value(["[" | rest]), do: until("]", rest, [])
  defp value([token | rest]), do: {scalar(token), rest}

  defp until(close, [close | rest], items), do: {Enum.reverse(items), rest}

  defp until(close, tokens, items) do
    {item, rest} = value(tokens)
    until(close, rest, [item | items])
  end

  defp scalar("null"), do: nil
  defp scalar("true"), do: true
  defp scalar("false"), do: false

  defp scalar(~S(") <> _ = string),
    do: string |> binary_slice(1..-2//1) |> Macro.unescape_string()

  defp scalar(number) do
    with {_, "" <> rest} when rest != "" <- Integer.parse(number) do
      Float.parse(number)
    end
    |> elem(0)
  end
end
