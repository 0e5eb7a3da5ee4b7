// Run by `npm run build`, after the compiler: all that is made once here, so that no command has to.
import { mkdirSync, writeFileSync } from 'node:fs';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';
import { configJsonSchema } from '../lib/core/config.ts';
import { planJsonSchema } from '../lib/core/plan.ts';
import { builtFile, packageFile } from '../lib/host/package.ts';

/** This saves every supervisor two seconds at its start. */
async function bundleWorkflows(): Promise<void> {
  const { code } = await bundleWorkflowCode({
    workflowsPath: builtFile('workflows/index.js'),
    logger: new DefaultLogger('WARN'),
  });
  writeFileSync(builtFile('workflow-bundle.js'), code);
}

async function bundlePage(): Promise<void> {
  await build({
    absWorkingDir: packageFile('cli/web/page'),
    entryPoints: ['index.html', 'icon.svg', 'main.tsx', 'main.css', { in: 'graph/worker.ts', out: 'layout-worker' }],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: builtFile('web'),
    bundle: true,
    minify: true,
    target: 'es2022',
  });
}

function writeSchemas(): void {
  mkdirSync(builtFile('schemas'), { recursive: true });
  for (const [name, schema] of Object.entries({ config: configJsonSchema(), plan: planJsonSchema() }))
    writeFileSync(builtFile(`schemas/${name}.json`), `${JSON.stringify(schema, null, 2)}\n`);
}

writeSchemas();
await Promise.all([bundleWorkflows(), bundlePage()]);
