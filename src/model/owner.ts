// The object that a pod belongs to, such as a Deployment, or else the pod itself.

export interface Owner {
  kind: string;
  namespace: string;
  name: string;
}

export interface OwnerRef extends Owner {
  apiVersion: string;
  uid: string;
}

export function ownerId({ namespace, kind, name }: Owner): string {
  return `${namespace}/${kind}/${name}`;
}
