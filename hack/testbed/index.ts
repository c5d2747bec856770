// The testbed that the tests, the demo and the benchmark share: a real control plane, simulated Windows hosts and the
// built executable. It knows nothing of mocha.
export * from '../paths.ts';
export * from '../process.ts';
export * from '../tools/index.ts';
export * from './api.ts';
export * from './audit.ts';
export * from './catalog.ts';
export * from './cluster.ts';
export * from './kstatus.ts';
export * from './kubelet-replies.ts';
export * from './kubelets.ts';
export * from './loopback.ts';
export * from './metrics.ts';
export * from './nodes.ts';
export * from './operator.ts';
export * from './pki.ts';
export * from './pods.ts';
export * from './pools.ts';
export * from './repairer.ts';
export * from './stand-in.ts';
export * from './wait.ts';
export * from './watch.ts';
export * from './webhook.ts';
export * from './workloads.ts';
