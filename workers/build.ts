// Run by `npm run build`. Bundling here, once, saves every supervisor two seconds at its start.
import { writeFileSync } from 'node:fs';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { builtFile } from '../lib/host/package.ts';

const { code } = await bundleWorkflowCode({
  workflowsPath: builtFile('workflows/index.js'),
  logger: new DefaultLogger('WARN'),
});
writeFileSync(builtFile('workflow-bundle.js'), code);
