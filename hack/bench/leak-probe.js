// Loaded into the operator for a soak. On SIGUSR2 it collects garbage, then prints the heap, its code and the live timers.
import { createHook } from 'node:async_hooks';
import { getHeapCodeStatistics } from 'node:v8';

// process.getActiveResourcesInfo() would miss the timers that were unref'd.
const live = { Timeout: new Set(), TCPWRAP: new Set() };
createHook({
  init: (id, type) => live[type]?.add(id),
  destroy: (id) => live.Timeout.delete(id) || live.TCPWRAP.delete(id),
}).enable();

process.on('SIGUSR2', () => {
  globalThis.gc();
  // Destroy hooks and finalizers run on a later turn, and free more.
  setTimeout(() => {
    globalThis.gc();
    // Each connection has a timer, and how many are kept alive depends on the last burst of writes.
    const timers = live.Timeout.size - live.TCPWRAP.size;
    const heapMiB = process.memoryUsage().heapUsed / 2 ** 20;
    const code = getHeapCodeStatistics();
    const codeMiB = (code.code_and_metadata_size + code.bytecode_and_metadata_size) / 2 ** 20;
    console.log(JSON.stringify({ heapMiB, codeMiB, timers }));
  }, 200);
});
