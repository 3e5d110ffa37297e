defmodule Modelfeed.ProcessorTest do
  use ExUnit.Case, async: true

  import ExUnit.CaptureLog
  import Modelfeed.Fixtures

  alias Modelfeed.{Plan, Processor, Tensor, Tokenizer}

  setup_all do
    processor = processor("qwen2-vl")
    %{processor: processor, wide: ok(Processor.encode(processor, about(path: "wide.png")))}
  end

  defp shown(processor, value) do
    request = Map.put(say("Hi"), :chat_template_kwargs, %{it: value})
    Processor.render(processor, request, chat_template: "{{ messages[0].content }} {{ it }}")
  end

  test "every form of a request gives the same tensors", %{processor: processor, wide: wide} do
    file = File.read!(path(:vision, "pictures/wide.png"))
    url = "https://example.com/wide.png"

    json = """
    \uFEFF{"messages": [{"role": "user", "content": [
      {"type": "image", "path": "wide.png"}, {"type": "text", "text": "What is this?"}]}]}
    """

    for requests <- [
          json,
          [about(path: "wide.png")],
          Map.to_list(about(path: "wide.png")),
          about(image: file),
          about(bytes: file),
          about(base64: Base.encode64(file)),
          about(type: "image_url", image_url: %{url: url}),
          Map.put(say("<image>What is this?"), :images, [%{"bytes" => file, "path" => :null}])
        ] do
      assert Processor.encode(processor, requests, downloads: %{url => file}) == {:ok, wide}
    end

    assert Processor.urls([about(url: url), about(path: "wide.png"), about(url: url)]) ==
             {:ok, [url]}
  end

  test "a file that happens to be UTF-8 is still a file", %{processor: processor} do
    pixels = :binary.copy(<<20>>, 4 * 3 * 2)
    header = for it <- [78, 0, 54, 40, 4, 2, 0x180001], into: "BM", do: <<it::little-32>>
    bmp = header <> <<0::size(24 * 8)>> <> pixels
    assert String.valid?(bmp)

    tensor = %Tensor{data: pixels, type: {:u, 8}, shape: {2, 4, 3}}
    expected = ok(Processor.encode(processor, about(image: tensor)))
    assert Processor.encode(processor, about(image: bmp)) == {:ok, expected}
  end

  test "terms reach the template as Python's values do", %{processor: processor} do
    ordered = %{__struct__: Jason.OrderedObject, values: [{"z", 1}, {"a", 2}]}

    for {value, text} <- [
          {[nil, :null, true, :word, 1.0, -2, 2 ** 100],
           "[None, None, True, 'word', 1.0, -2, 1267650600228229401496703205376]"},
          {[[], %{}], "[[], {}]"},
          {%{:z => 1, "a" => 2}, "{'a': 2, 'z': 1}"},
          {[z: 1, a: 2], "{'z': 1, 'a': 2}"},
          {ordered, "{'z': 1, 'a': 2}"}
        ] do
      assert shown(processor, value) == {:ok, "Hi " <> text}
    end
  end

  test "a term that JSON cannot hold is refused with its place", %{processor: processor} do
    for {value, words} <- [
          {[<<"caf", 0xE9>>], "it[0] is not UTF-8 from byte 3"},
          {%{at: ~D[2026-01-01]}, "it.at must be a plain map, not a %Date{}"},
          {%{:a => 1, "a" => 2}, "it has the key a twice"},
          {%{1 => 2}, "neither a string nor an atom"},
          {[{:a, 1}, 2], "all its items must be {key, value}"},
          {[1 | 2], "proper list"},
          {2 ** 200, "128 bits"},
          {:图, "beyond Latin-1"},
          {self(), "must be a string, an atom"},
          {<<1::3>>, "must be a string, an atom"}
        ] do
      assert_refused(shown(processor, value), :request, words)
    end

    assert {:ok, _} = Processor.encode(processor, Map.put(say("Hi"), :unused, self()))
  end

  test "a plan tells where each image is", %{processor: processor, wide: wide} do
    plan = ok(Processor.plan(processor, [about(path: "wide.png"), say("Hi")]))
    assert %Plan{rows: [%{images: [image], videos: [], notices: []} = row, %{images: []}]} = plan
    assert %{name: "wide.png", grid: %{columns: _, rows: _}, key: <<_::binary-64>>} = image
    assert image.bytes == byte_size(wide["pixel_values"].data)

    ids = integers(wide["input_ids"])
    fill = processor |> Processor.get_tokenizer() |> Tokenizer.token_to_id("<|image_pad|>")
    assert row.tokens == length(ids)

    assert for({^fill, at} <- Enum.with_index(ids), do: at) ==
             Enum.to_list(image.start..(image.end - 1))

    video = say([%{type: :video, path: path(:clips, "plain.mp4")}])

    %{rows: [%{videos: [video]}]} =
      ok(Processor.plan(processor("qwen2-vl", unconfined: true), video))

    assert is_float(video.fps) and hd(video.frames) === %{index: 0, time: 0.0}
  end

  test "a call's options replace those of the processor, for that call" do
    processor = processor("qwen2-vl", dtype: :bf16, pad_to: 500, cache_bytes: 2 ** 20)
    encode = fn opts -> ok(Processor.encode(processor, about(path: "wide.png"), opts)) end
    assert encode.(dtype: :u8, dtype: :f16)["pixel_values"].type == {:u, 8}
    refute encode.(pad_to: nil)["input_ids"].shape == {1, 500}
    assert encode.(dtype: nil)["pixel_values"].type == {:f, 32}

    assert %{"pixel_values" => %{type: {:bf, 16}}, "input_ids" => %{shape: {1, 500}}} =
             encode.([])

    assert encode.(mm_processor_kwargs: [max_pixels: 256]) == encode.(max_pixels: 256)
    refute encode.(max_pixels: 256) == encode.([])
    assert inspect(processor) == ~s(#Modelfeed.Processor<[family: "Qwen2-VL to Qwen3.5"]>)
  end

  test "a notice is in the plan, and is otherwise logged", %{processor: processor} do
    {request, opts} = {about(path: "large.jpg"), [max_tokens: 60, overflow: :shrink_images]}
    %{rows: [%{notices: [notice]}]} = ok(Processor.plan(processor, request, opts))
    assert capture_log(fn -> ok(Processor.encode(processor, request, opts)) end) =~ notice
  end

  test "paths are open by default, and media_root confines or forbids them", %{wide: wide} do
    folder = path(:vision, "models/qwen2-vl")
    file = path(:vision, "pictures/wide.png")
    encode = &Processor.encode(ok(Processor.from_folder(folder, &1)), about(path: file))

    assert encode.([]) == {:ok, wide}
    assert encode.(media_root: folder, unconfined: true) == {:ok, wide}
    assert_refused(encode.(media_root: folder), :media, "outside")
    assert_refused(encode.(media_root: false), :media, "media source")
    assert_refused(Processor.from_folder(folder, media_root: "missing"), :option, "media_root")
  end

  test "a refusal has its kind, its limit and its index", %{processor: processor} do
    image = about(path: "wide.png")
    floats = %Tensor{data: <<0::96>>, type: {:f, 32}, shape: {1, 1, 3}}
    video = say([%{type: :video, video: <<0, 0, 0, 1>>}])

    for {requests, opts, kind, words} <- [
          {say([%{type: :audio}]), [], :request, "messages[0].content[0]"},
          {"{", [], :request, "JSON"},
          {[], [], :request, "request"},
          {about(image: <<255, 216, 255>>), [], :media, "image [0]"},
          {about(image: floats), [], :media, "{:u, 8}"},
          {about(image: 1..2), [], :media, "%Modelfeed.Tensor{}"},
          {about(image: %{floats | type: {:u, 8}}), [], :media, "12"},
          {about(url: "https://example.com/a.png"), [], :media, "a.png"},
          {video, [], :media, "video [0]"},
          {video, [ffprobe: "/missing/ffprobe"], :system, "was not found"},
          {image, [max_tokens: 5], :budget, "5"},
          {image, [overflow: :drop_turns], :option, "needs max_tokens"},
          {image, [chat_template: "{% if %}"], :model, "chat template"},
          {image, [timeout: 0], :deadline, "deadline"}
        ] do
      assert_refused(Processor.encode(processor, requests, opts), kind, words)
    end

    batch =
      Processor.plan(processor, [say("Hi"), image], limits: [max_images: 0], timeout: :infinity)

    assert %{limit: "max_images", index: 1} = assert_refused(batch, :limit, "request [1]")
    assert_refused(Processor.from_folder("missing"), :model, "missing")
  end
end
