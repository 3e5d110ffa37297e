defmodule Modelfeed.VmTest do
  # What the package owes the VM: to leave it running, responsive and with its memory.
  use ExUnit.Case

  import Modelfeed.Fixtures

  alias Modelfeed.{Encoding, Plan, PostProcessor, Processor, Tokenizer}

  @token {"[SEP]", 102}

  setup_all do
    %{processor: processor("qwen2-vl"), tokenizer: tokenizer("bert")}
  end

  defp nested(depth, inner, wrap), do: Enum.reduce(1..depth, inner, fn _, it -> wrap.(it) end)

  test "100 processes share a processor and a tokenizer", %{tokenizer: tokenizer} do
    processor = processor("qwen2-vl", cache_bytes: 200_000)

    work = fn number ->
      image = Enum.at(~w(wide.png tall.png large.jpg turned.jpg), rem(number, 4))
      tensors = ok(Processor.encode(processor, [about(path: image), say("Row #{number}")]))
      own = Tokenizer.set_post_processor(tokenizer, PostProcessor.bert({"s", number}, @token))
      {tensors, own |> Tokenizer.encode(String.duplicate("red ", number)) |> ok() |> columns()}
    end

    tasks = for number <- 1..100, do: Task.async(fn -> receive(do: (:go -> work.(number))) end)
    for task <- tasks, do: send(task.pid, :go)
    assert Task.await_many(tasks, :infinity) == Enum.map(1..100, work)
  end

  test "long calls leave the normal schedulers", %{processor: processor, tokenizer: tokenizer} do
    plan = ok(Processor.plan(processor, say("Hi")))
    encoding = ok(Tokenizer.encode(tokenizer, String.duplicate("red ", 5000)))

    for {module, function, arguments} <- [
          {Processor, :from_folder, [path(:vision, "models/qwen2-vl")]},
          {Processor, :encode, [processor, say("Hi")]},
          {Processor, :plan, [processor, say("Hi")]},
          {Processor, :render, [processor, say("Hi")]},
          {Plan, :encode, [plan]},
          {Tokenizer, :from_folder, [path(:text, "bert")]},
          {Tokenizer, :encode, [tokenizer, "Hi"]},
          {Tokenizer, :decode, [tokenizer, [5]]},
          {PostProcessor, :process, [PostProcessor.byte_level(), encoding]},
          {Encoding, :pad, [encoding, 9]},
          {Encoding, :get_tokens, [encoding]}
        ] do
      %{pid: pid} =
        task = Task.async(fn -> receive(do: (:go -> apply(module, function, arguments))) end)

      :erlang.trace(pid, true, [:running, :scheduler_id])
      send(pid, :go)
      Task.await(task)
      # The trace gives every dirty scheduler the id 0.
      assert_receive {:trace, ^pid, :in, {Modelfeed.Native, _, _}, 0},
                     5000,
                     "#{module}.#{function}"
    end
  end

  test "a tensor is outside the VM's memory, and outlives its process", %{processor: processor} do
    encode = fn ->
      ok(
        Processor.encode(processor, about(path: "wide.png"),
          min_pixels: 10 ** 6,
          max_pixels: 10 ** 7
        )
      )
    end

    before = :erlang.memory(:binary)
    %{"pixel_values" => %{data: data}} = encode |> Task.async() |> Task.await(:infinity)
    assert byte_size(data) > 20_000_000
    assert :erlang.memory(:binary) - before < 1_000_000

    # Freed memory would now be written over.
    digest = :erlang.md5(data)
    :erlang.garbage_collect()

    ok(
      Processor.encode(processor, about(path: "tall.png"),
        min_pixels: 10 ** 6,
        max_pixels: 10 ** 7
      )
    )

    assert :erlang.md5(data) == digest
  end

  test "large encodings are collected, also in a process with a large heap", context do
    text = String.duplicate("red ", 20_000)

    collections = fn ->
      for _ <- 1..5, do: {:ok, _} = Tokenizer.encode(context.tokenizer, text)
      {:garbage_collection, counts} = Process.info(self(), :garbage_collection)
      exit(counts[:minor_gcs])
    end

    {_, monitor} = Process.spawn(collections, [:monitor, min_heap_size: 1_000_000])
    assert_receive {:DOWN, ^monitor, _, _, count}, 60_000
    assert is_integer(count) and count > 0
  end

  test "deep input is refused, and overflows no stack", %{processor: processor} do
    for template <- [
          "{% macro m() %}{% filter trim %}{{ 1 | d(m()) }}{% endfilter %}{% endmacro %}{{ m() }}",
          "{{ #{nested(100_000, "1", &[?(, &1, ?)])} }}"
        ] do
      refused = Processor.render(processor, say("Hi"), chat_template: template)
      assert_refused(refused, :model, "chat template")
    end

    request = Map.put(say("Hi"), :tools, [%{it: nested(100_000, 1, &[&1])}])
    assert_refused(Processor.encode(processor, request), :request, "nested more than 128 deep")

    assert_refused(
      Processor.encode(processor, String.duplicate("[", 100_000)),
      :request,
      "recursion"
    )

    assert_raise ArgumentError, ~r/nested too deep/, fn ->
      nested(100_000, PostProcessor.byte_level(), &PostProcessor.sequence([&1]))
    end
  end

  test "a wrong type raises, with the argument's name", %{processor: processor} = context do
    tokenizer = context.tokenizer
    forged = %Encoding{resource: tokenizer.resource}

    for {module, function, arguments, words} <- [
          {PostProcessor, :bert, ["[SEP]", @token], "sep must be a {token, id} tuple"},
          {PostProcessor, :bert, [@token, {"[CLS]", -1}], "cls must be"},
          {PostProcessor, :roberta, [@token, @token, [trim_offsets: 1]], "trim_offsets must be"},
          {PostProcessor, :byte_level, [[trim: true]], "unknown option :trim"},
          {PostProcessor, :byte_level, [%{}], "opts must be a keyword list"},
          {PostProcessor, :template, [[special_tokens: [@token | 1]]], "special_tokens must be"},
          {PostProcessor, :sequence, [[tokenizer]], "post_processors must be"},
          {PostProcessor, :info, [%PostProcessor{}], "must be a %Modelfeed.PostProcessor{}"},
          {Encoding, :get_ids, [forged], "must be a %Modelfeed.Encoding{}"},
          {Encoding, :new, [[1]], "tokens must be"},
          {Tokenizer, :encode, [tokenizer, ~c"text"], "input must be"},
          {Tokenizer, :encode, [tokenizer, "a", [direction: :up]], ":left or :right"},
          {Tokenizer, :encode_batch, [tokenizer, "a"], "must be a list"},
          {Tokenizer, :decode, [tokenizer, [2 ** 32]], "ids must be"},
          {Processor, :from_folder, [".", [media_root: nil]], "media_root must be"},
          {Processor, :encode, [processor, 1], "requests must be"},
          {Processor, :encode, [processor, say("a"), [overflow: :cut]], "error, shrink_images"},
          {Processor, :encode, [processor, say("a"), [threads: 0]], "threads must be"},
          {Processor, :encode, [processor, say("a"), [media_root: "."]], "unknown option"},
          {Processor, :render, [processor, [say("a"), say("b")]], "not a batch"}
        ] do
      error = assert_raise ArgumentError, fn -> apply(module, function, arguments) end
      assert error.message =~ words
    end
  end
end
