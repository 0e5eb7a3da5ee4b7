// Loaded with `--import` into each thread of a supervisor, and so into the one that runs workflow code.
//
// The SDK stops workflow code that has run for 5 s on the clock: a loop, or code that was suspended with its process.
// That should fail one workflow task. But Node leaves the stopped promise on its stack of async contexts, and ends the
// whole process when it finds it there (nodejs/node#38503). Every agent would die with it, again at each retry.
import { promiseHooks } from 'node:v8';
import { Script } from 'node:vm';
import { isMainThread } from 'node:worker_threads';
import { codeOf } from '../../lib/errors.ts';

/** Node empties that stack after an uncaught exception. Only one that a promise hook throws is handled at once. */
function clearAsyncContexts(): void {
  process.once('uncaughtException', () => undefined);
  // A lone hook is called by V8 itself, which handles no exception.
  const stopOther = promiseHooks.onInit(() => undefined) as () => void;
  const stop = promiseHooks.onInit(() => {
    stop();
    stopOther();
    throw new Error('Workflow code was stopped.');
  }) as () => void;
  void Promise.resolve();
}

if (!isMainThread) {
  // The SDK's promise hook takes a stack trace of every promise, which costs more than the workflow code itself, and only
  // the query `__stack_trace` reads those. Node's own hook has `before`, and cancellation scopes depend on that one.
  const createHook = promiseHooks.createHook.bind(promiseHooks);
  promiseHooks.createHook = (hooks) => (hooks.before ? createHook(hooks) : () => undefined);

  const runInContext = Reflect.get(Script.prototype, 'runInContext');
  Script.prototype.runInContext = function (...args): unknown {
    try {
      return runInContext.apply(this, args);
    } catch (error) {
      if (codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT') clearAsyncContexts();
      throw error;
    }
  };
}
