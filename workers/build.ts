// Run by `npm run build`, after the compiler: all that is made once here, so that no command has to.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build, type Plugin } from 'esbuild';
import { configJsonSchema } from '../lib/config/config.ts';
import { planJsonSchema } from '../lib/config/plan.ts';
import { sha256 } from '../lib/root/blobs.ts';
import { BUNDLED_COMMANDS } from '../lib/system/bundled-commands.ts';
import { builtFile, packageFile } from '../lib/system/package.ts';

const CLIENT = 'lib/client/fleet-client';

/** The late imports that a command nearly always makes. */
const LATE_IMPORTS: Record<string, string[]> = {
  run: ['lib/config/config', CLIENT, 'lib/client/pull-request/publish', 'cli/render/live'],
  epic: [CLIENT, 'cli/render/live'],
  task: [CLIENT],
  check: [CLIENT],
  messages: [CLIENT],
  status: ['lib/client/status/cards'],
};

/** This saves every supervisor two seconds at its start. */
async function bundleWorkflows(): Promise<void> {
  const { code } = await bundleWorkflowCode({
    workflowsPath: builtFile('workflows/index.js'),
    workflowInterceptorModules: [builtFile('workflows/shared/checkpoint.js')],
    logger: new DefaultLogger('WARN'),
    // Every run evaluates its modules anew, and one large module is quicker at that than a hundred small ones.
    webpackConfigHook: (config) => ({ ...config, optimization: { ...config.optimization, concatenateModules: true } }),
  });
  writeFileSync(builtFile('workflow-bundle.js'), code);
}

/**
 * Hashes the workflows, and what a command and a supervisor must agree on. The workflow bundle itself names the folder
 * that it was built in, so this takes the same code without its paths.
 */
async function writeBuildId(): Promise<void> {
  const { outputFiles } = await build({
    entryPoints: [
      'workflows/index.js',
      'workers/supervisor/workflow-calls.js',
      'workers/supervisor/control-socket.js',
    ].map((name) => builtFile(name)),
    outdir: builtFile(''),
    platform: 'node',
    bundle: true,
    minify: true,
    treeShaking: false,
    packages: 'external',
    format: 'esm',
    write: false,
  });
  const { version } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as { version: string };
  writeFileSync(
    builtFile('build-id'),
    `${version}-${sha256(outputFiles.map(({ text }) => text).join('')).slice(0, 12)}`,
  );
}

/** The program with one file of commands, and the packages that they use. Most late imports stay outside it. */
async function bundleCommands(name: string): Promise<void> {
  const outdir = builtFile('cli/bundles');
  const bundledLate = [`cli/commands/${name}`, ...(LATE_IMPORTS[name] ?? [])].map((file) => builtFile(`${file}.js`));
  const ownImports: Plugin = {
    name: 'own-imports',
    setup: (builder) =>
      builder.onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
        const file = path.startsWith('.') ? join(resolveDir, path) : undefined;
        if (kind === 'dynamic-import' && !bundledLate.includes(file ?? ''))
          return { external: true, path: file ? relative(outdir, file) : path };
        // No file of Fleet's is imported for its effects, so one whose exports go unused is left out, with its packages.
        return file?.startsWith(builtFile('')) ? { path: file, sideEffects: false } : undefined;
      }),
  };
  await build({
    absWorkingDir: packageFile(''),
    entryPoints: [builtFile('cli/start.js')],
    outfile: join(outdir, `${name}.cjs`),
    bundle: true,
    platform: 'node',
    minifyWhitespace: true,
    lineLimit: 200,
    define: { 'import.meta.url': '__filename' },
    banner: { js: "// Holds copies of Fleet's dependencies. Each has its licence in its own package." },
    plugins: [ownImports],
  });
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
await Promise.all([
  bundleWorkflows(),
  writeBuildId(),
  bundlePage(),
  ...Object.keys(BUNDLED_COMMANDS).map(bundleCommands),
]);
