import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { Child, eventually, GiveUp, output, repoRoot, tool } from './harness/index.ts';

describe('the demo', function () {
  this.timeout(420_000);

  it('tells its whole story, and exits with 0', async () => {
    const story = await output('npm', ['run', 'demo'], { cwd: repoRoot });
    for (const expected of [
      /\$ kubectl get wnp\nNAME .*\nws2019-mcr +Enforce +2 .*\nws2022 +Enforce +4 .*\nws2025-audit +Audit +1 /,
      /^linux-a +<none> +<none>$/m,
      /^ws2025-a +<none> +<none>$/m,
      /^ws2019-b Runtime Fail/m,
      /^ws2022-c DeniedPatch Fail/m,
      /^ws2022-d WindowsPriorityClass Fail/m,
      /untainted[^#]+^ws2022-a +ws2022 +os$/m,
      /^ws2022-c +ws2022 +.*winpool\.dev\/quarantined/m,
      /^winpool_corrections_total\{.*taint.*\} 1$/m,
      /^ws2022-c UpdateAge Fail: Install KB\d+/m,
      /^ws2022-a +Windows went from \S+ \(KB\d+\) to \S+ \(KB9999999\)/m,
      /^ws2022-b +ws2022 +\S+ +KB\d+ +\S+ +0d +KB9999999 /m,
      /^Running: In repair: ws2022-c .* 2 nodes waiting/m,
      /(^ws2022-[bcd] +Repaired.*\n){3}/m,
      /^1 of 4 nodes unhealthy \(PodLifecycle\): ws2022-b$/m,
      /Node ws2022-b: HnsError, which stops Pod default\/api, Pod default\/web/,
      /In summary:\n\n.*: 6\nLinux nodes touched: 0\n.*: 1\n.*: 3\nSick nodes found: 1\n\n# Everything is stopped/,
    ]) {
      assert.match(story, expected);
    }
    // No cluster's API can show that category.
    assert.deepEqual(story.match(/^Unknown .*|\(Unknown\)|\b[1-9]\d* unknown( \(.*?\))?/gm), [
      '1 unknown (Extend.Worker)',
    ]);
  });

  it('stays up with --keep until it is interrupted', async () => {
    const demo = new Child(process.execPath, ['--import=tsx', 'hack/demo/main.ts', '--keep'], { cwd: repoRoot });
    try {
      const addresses = () => {
        if (!demo.running) throw new GiveUp(demo.tail());
        return /KUBECONFIG=(\S+)[^]*curl (\S+)\n/.exec(demo.stdout) ?? false;
      };
      const [, kubeconfig, metrics] = await eventually(addresses, { timeoutMs: 360_000 });
      assert.match(await output(await tool('kubectl'), ['get', 'wnp', `--kubeconfig=${kubeconfig}`]), /ws2022/);
      assert.match(await (await fetch(metrics)).text(), /winpool_pool_info/);

      demo.signal('SIGINT');
      assert.equal(await demo.exited, 0);
      assert.equal(existsSync(kubeconfig), false);
    } finally {
      await demo.stop();
    }
  });
});
