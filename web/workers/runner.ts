// The worker that runs calls. It has its own copy of the program, so that a long run never holds up
// the views.
import { type Answers, type Frame, type Plot, Runner, type Verdict } from "../../pkg/silscope";
import { bytesOf, serve } from "./host";
import type { Program } from "./protocol";

let instance: Runner | undefined;

function runner(): Runner {
  instance ??= new Runner();
  return instance;
}

const methods = {
  async load({ source, passes, entry }: Program): Promise<void> {
    runner().load(await bytesOf(source), passes, entry);
  },

  interpret: (calls: string): Answers => runner().interpret(calls),
  runOnGpu: (): Promise<Answers> => runner().runOnGpu(),
  checkEach: (calls: string): Verdict[] => runner().checkEach(calls),
  plot: (call: string): Promise<Plot> => runner().plot(call),
  draw: (size: number, time: number, check: boolean): Promise<Frame> =>
    runner().draw(size, time, check),
};

export type RunnerApi = typeof methods;
serve(methods);
