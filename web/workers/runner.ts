// The worker that runs calls. It has its own copy of the program, so that a long run never holds up
// the views.
import { type Answers, type Frame, type Plot, Runner, type Verdict } from "../../pkg/silscope";
import { serve, textOf } from "./host";
import type { Program } from "./protocol";

let instance: Runner | undefined;

function runner(): Runner {
  instance ??= new Runner();
  return instance;
}

const methods = {
  load({ source, passes, entry }: Program): void {
    runner().load(textOf(source), passes, entry);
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
