defmodule Modelfeed.ReferenceTest do
  # Every tensor equals transformers', byte for byte.
  use ExUnit.Case, async: true

  import Modelfeed.Fixtures

  alias Modelfeed.{Plan, Processor, Tensor}

  @types %{
    {:u, 8} => "u8",
    {:s, 32} => "i32",
    {:s, 64} => "i64",
    {:f, 16} => "f16",
    {:bf, 16} => "bf16",
    {:f, 32} => "f32"
  }

  # The other cases try the rules for a model's files, which no binding touches.
  defp unedited(name), do: Enum.filter(rows(:vision, name), &(&1["edits"] == %{}))

  defp check(cases, opts \\ []) do
    for {model, cases} <- Enum.group_by(cases, & &1["model"]),
        processor = processor(model, opts),
        row <- cases do
      plan = ok(Processor.plan(processor, with_frames(row["requests"]), options(row)))
      tensors = ok(Plan.encode(plan))
      found = Map.new(tensors, fn {name, it} -> {name, summary(it, row["tensors"][name])} end)
      assert {row["id"], found} == {row["id"], Map.new(row["tensors"], &expanded/1)}

      outlines = Map.new(tensors, fn {name, it} -> {name, Map.take(it, [:type, :shape])} end)
      assert plan.outputs == outlines
    end
  end

  defp options(row) do
    for {name, value} <- row["options"], name != "typed" do
      word = is_binary(value) && value |> String.replace("-", "_") |> String.to_atom()
      {String.to_atom(name), word || value}
    end
  end

  defp summary(tensor, expected) do
    outline = %{"dtype" => @types[tensor.type], "shape" => Tuple.to_list(tensor.shape)}
    digest = :sha256 |> :crypto.hash(tensor.data) |> Base.encode16(case: :lower)

    if expected["runs"],
      do: Map.put(outline, "runs", integers(tensor)),
      else: Map.put(outline, "sha256", digest)
  end

  defp expanded({name, tensor}) do
    run = fn
      [value, count] -> List.duplicate(value, count)
      value -> [value]
    end

    {name, Map.replace_lazy(tensor, "runs", &Enum.flat_map(&1, run))}
  end

  # A video's `pattern` stands for frames with the pixels that the fixtures' generator gives them.
  defp with_frames({"pattern", [count, width, height]}) do
    frame = fn frame ->
      data =
        for at <- 0..(width * height * 3 - 1), into: "", do: <<rem(at * 37 + frame * 101, 251)>>

      %Tensor{data: data, type: {:u, 8}, shape: {height, width, 3}}
    end

    {"video", Enum.map(0..(count - 1), frame)}
  end

  defp with_frames({key, value}), do: {key, with_frames(value)}
  defp with_frames(items) when is_list(items), do: Enum.map(items, &with_frames/1)
  defp with_frames(other), do: other

  test "chats with images" do
    assert length(check(unedited("cases.jsonl"))) > 500
  end

  test "videos as frames in memory, and as files through FFmpeg" do
    {files, frames} = Enum.split_with(unedited("videos.jsonl"), &(&1["id"] =~ "video-file"))
    assert length(check(frames)) > 100
    assert length(check(files, media_root: path(:clips, ""))) > 10
  end

  @tag :capture_log
  test "chats of text-only models" do
    for row <- rows(:vision, "text.jsonl") do
      opts = [chat_template: row["template"], labels: row["labels"] != nil]
      processor = ok(Processor.from_folder(path(:vision, "text/#{row["model"]}"), opts))
      assert Processor.render(processor, row["request"]) == {:ok, row["prompt"]}

      tensors = ok(Processor.encode(processor, row["request"]))
      assert integers(tensors["input_ids"]) == row["ids"]
      assert (tensors["labels"] && integers(tensors["labels"])) == row["labels"]
    end
  end
end
