// Run by `npm run build`, after the compiler: all that is made once here, so that no command has to.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'esbuild';
import { configJsonSchema } from '../lib/config/config.ts';
import { planJsonSchema } from '../lib/config/plan.ts';
import { sha256 } from '../lib/root/blobs.ts';
import { builtFile, packageFile } from '../lib/system/package.ts';

/** This saves every supervisor two seconds at its start. */
async function bundleWorkflows(): Promise<void> {
  const { code } = await bundleWorkflowCode({
    workflowsPath: builtFile('workflows/index.js'),
    workflowInterceptorModules: [builtFile('workflows/shared/checkpoint.js')],
    logger: new DefaultLogger('WARN'),
  });
  writeFileSync(builtFile('workflow-bundle.js'), code);
}

/** The bundle itself names the folder that it was built in, so this hashes the same code without its paths. */
async function writeBuildId(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: [builtFile('workflows/index.js')],
    bundle: true,
    minify: true,
    treeShaking: false,
    packages: 'external',
    format: 'esm',
    write: false,
  });
  const { version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string };
  writeFileSync(builtFile('build-id'), `${version}-${sha256(outputFiles[0]?.text ?? '').slice(0, 12)}`);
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
await Promise.all([bundleWorkflows(), writeBuildId(), bundlePage()]);
