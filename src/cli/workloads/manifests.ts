// Sorts the objects in a user's files into workloads and what those workloads rely on.
import { API_VERSION, GROUP, KIND } from '../../api/names.ts';
import { readPool, type Pool } from '../../api/pool.ts';
import { isRecord } from '../../model/json.ts';
import { relevantAnnotations, runtimeClassSchema, type RuntimeClass } from '../../workloads/pod-spec.ts';
import { describeError, findTemplate, isCustomResource } from '../../workloads/templates.ts';
import { newWorkload, type Workload } from '../../workloads/workload.ts';
import { metadataText, nameOf, type Manifest } from '../input/parse.ts';
import { formatSource, InputError } from '../../files/source.ts';

export function workloadsIn(manifests: readonly Manifest[], defaultNamespace: string): Workload[] {
  return manifests.flatMap((manifest) => {
    const { apiVersion, kind, object } = manifest;
    const found = findTemplate(apiVersion, kind, object);
    // Only its own controller knows what a custom resource may hold, so one that cannot be read is merely unchecked.
    if (found.outcome === 'otherKind' || (found.outcome === 'invalid' && isCustomResource(apiVersion))) return [];
    const name = nameOf(manifest);
    if (found.outcome === 'invalid') throw new InputError(manifest, `${kind} ${name}: ${found.problem}`);
    const namespace = metadataText(manifest, 'namespace') ?? defaultNamespace;
    const annotations = relevantAnnotations(isRecord(object['metadata']) && object['metadata']['annotations']);
    return { ...newWorkload({ kind, namespace, name }, found.template, annotations), source: formatSource(manifest) };
  });
}

/** A custom resource that may make pods, for all that is known. */
export interface Unchecked {
  apiVersion: string;
  kind: string;
  /** Only if the manifest gives one: the kind may have none. */
  namespace?: string;
  name: string;
  source: string;
  reason: string;
}

export function uncheckedIn(manifests: readonly Manifest[]): Unchecked[] {
  return manifests.flatMap((manifest) => {
    const { apiVersion, kind, object } = manifest;
    const isUnderstood = apiVersion.startsWith(`${GROUP}/`) || kind === 'GMSACredentialSpec';
    if (!isCustomResource(apiVersion) || isUnderstood) return [];
    const found = findTemplate(apiVersion, kind, object);
    if (found.outcome === 'found') return [];
    return {
      apiVersion,
      kind,
      namespace: metadataText(manifest, 'namespace'),
      name: nameOf(manifest),
      source: formatSource(manifest),
      reason: found.outcome === 'invalid' ? found.problem : 'it has no pod template at spec.template',
    };
  });
}

export function isRuntimeClass({ apiVersion, kind }: Manifest): boolean {
  return kind === 'RuntimeClass' && apiVersion.startsWith('node.k8s.io/');
}

export function runtimeClassesIn(manifests: readonly Manifest[]): RuntimeClass[] {
  return manifests.filter(isRuntimeClass).map((manifest) => {
    const parsed = runtimeClassSchema.safeParse(manifest.object);
    if (parsed.success) return parsed.data;
    throw new InputError(manifest, `RuntimeClass ${nameOf(manifest)}: ${describeError(parsed.error)}`);
  });
}

export function poolsIn(manifests: readonly Manifest[]): Pool[] {
  return manifests
    .filter(({ apiVersion, kind }) => apiVersion === API_VERSION && kind === KIND)
    .map((manifest) => readPool({ metadata: { name: nameOf(manifest) }, spec: manifest.object['spec'] }));
}
