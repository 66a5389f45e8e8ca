/** What one check found. `Skipped`: a fact that it needs could not be had, so it proves nothing. */
export type Finding =
  | { result: 'Passed' | 'Skipped'; message: string; remedy?: undefined }
  | { result: 'Warning' | 'Failed'; message: string; remedy: string };

export const passed = (message: string): Finding => ({ result: 'Passed', message });
export const skipped = (message: string): Finding => ({ result: 'Skipped', message });
export const warning = (message: string, remedy: string): Finding => ({ result: 'Warning', message, remedy });
export const failed = (message: string, remedy: string): Finding => ({ result: 'Failed', message, remedy });

export const APPLY_MANIFESTS = 'Run `dovetail manifests | kubectl apply -f -`.';
export const DEPLOY = 'Deploy the stack, as docs/install.md says.';
