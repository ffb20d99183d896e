/**
 * Runs `job` for one input at a time. Of the inputs that arrive meanwhile, only the last is run.
 * The job can ask whether a newer input is waiting.
 */
export function latest<Input>(
  job: (input: Input, isOutdated: () => boolean) => Promise<void>,
): (input: Input) => void {
  let waiting: { input: Input } | undefined;
  let isRunning = false;

  async function drain(): Promise<void> {
    isRunning = true;
    try {
      while (waiting) {
        const { input } = waiting;
        waiting = undefined;
        await job(input, () => waiting !== undefined);
      }
    } finally {
      isRunning = false;
    }
  }

  return (input) => {
    waiting = { input };
    // Not at once: the caller is an effect, and would subscribe to whatever the job reads.
    queueMicrotask(() => isRunning || drain());
  };
}
