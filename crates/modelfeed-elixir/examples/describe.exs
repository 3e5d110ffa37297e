# Usage: mix run examples/describe.exs ../../docs/example
[folder] = System.argv()
{:ok, processor} = Modelfeed.Processor.from_folder(Path.join(folder, "model"), media_root: folder)

content = [%{type: "image", path: "shapes.png"}, %{type: "text", text: "Describe it"}]
request = %{messages: [%{role: "user", content: content}]}

{:ok, %{"input_ids" => _, "pixel_values" => _} = tensors} =
  Modelfeed.Processor.encode(processor, request)

IO.inspect(tensors)
