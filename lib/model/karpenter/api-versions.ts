/** Karpenter's API versions, newest first. A cluster that serves several shows the same objects under each. */
export const KARPENTER_APIS = [
  { pool: ['karpenter.sh/v1', 'NodePool'], nodeClass: ['karpenter.k8s.aws/v1', 'EC2NodeClass'] },
  { pool: ['karpenter.sh/v1beta1', 'NodePool'], nodeClass: ['karpenter.k8s.aws/v1beta1', 'EC2NodeClass'] },
  { pool: ['karpenter.sh/v1alpha5', 'Provisioner'], nodeClass: ['karpenter.k8s.aws/v1alpha1', 'AWSNodeTemplate'] },
] as const;
