// `npm run demo [-- --keep]`
import { Command } from 'commander';
import { executable, interrupted, startCluster, tool, ToolUnavailable } from '../testbed/index.ts';
import { registerAddOns, registerFleet } from './fleet.ts';
import { say, tour } from './tour.ts';

async function demo({ keep }: { keep?: true }): Promise<void> {
  say('Starting a real etcd and kube-apiserver on loopback. The hosts, DNS and network plugin are simulated.');
  const cluster = await startCluster({ install: false, audit: false });
  try {
    await registerAddOns(cluster);
    await registerFleet(cluster);
    const operator = await tour(cluster);
    if (keep) {
      say('The cluster stays up until you press Ctrl-C. In another terminal:\n');
      console.log(`export KUBECONFIG=${cluster.kubeconfig}`);
      console.log(`${await tool('kubectl')} get wnp`);
      console.log(`${executable} status`);
      const metrics = await operator.address('metrics');
      const stopping = interrupted();
      console.log(`curl http://${metrics}/metrics`);
      await stopping;
    }
  } finally {
    await cluster.stop();
  }
  say(`Everything is stopped.${keep ? '' : ' To look around yourself: npm run demo -- --keep'}`);
}

await new Command('npm run demo --')
  .description('Shows winpool at work on a throwaway control plane')
  .option('--keep', 'stay up afterwards, and print the kubeconfig and the metrics address')
  .action(demo)
  .parseAsync()
  .catch((error: unknown) => {
    console.error(error instanceof ToolUnavailable ? error.message : error);
    process.exitCode = 1;
  });
