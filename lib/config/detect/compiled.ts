import type { ProjectCommands } from './project-commands.ts';
import type { ProjectFiles } from './project-files.ts';

export function cargoCommands(checkout: ProjectFiles): ProjectCommands | undefined {
  if (!checkout.has('Cargo.toml')) return undefined;
  const locked = checkout.tracks('Cargo.lock');
  return {
    kind: 'cargo',
    setup: locked ? 'cargo fetch --locked' : 'cargo fetch',
    // Unlike `generate-lockfile`, this upgrades nothing.
    relock: locked ? 'cargo update --workspace' : undefined,
    gates: {
      build: 'cargo build --offline --workspace --all-targets',
      lint_fix: 'cargo fmt --all',
      lint: 'cargo clippy --offline --workspace --all-targets',
      test: 'cargo test --offline --workspace',
    },
    cache: ['target'],
  };
}

export function goCommands(checkout: ProjectFiles): ProjectCommands | undefined {
  if (!checkout.tracks('go.mod', 'go.work')) return undefined;
  const isWorkspace = checkout.tracks('go.work');
  // `./...` stops at the edge of a module.
  const packages = isWorkspace ? "$(go list -m -f '{{.Path}}/...')" : './...';
  const tidy = checkout.has('vendor/modules.txt') ? 'go mod tidy && go mod vendor' : 'go mod tidy';
  return {
    kind: 'go',
    // Vetting fills the build cache in the home folder. Without it, every gate would compile the standard library.
    setup: `go mod download && (go vet ${packages} || true)`,
    relock: isWorkspace ? 'go mod download' : tidy,
    gates: {
      build: `go build -o /dev/null ${packages}`,
      lint_fix: `go fmt ${packages}`,
      lint: `go vet ${packages}`,
      test: `go test ${packages}`,
    },
  };
}

export function makeCommands(checkout: ProjectFiles): ProjectCommands | undefined {
  const file = ['GNUmakefile', 'makefile', 'Makefile'].find((name) => checkout.has(name));
  if (!file) return undefined;
  const rules = checkout.text(file).match(/^[\w.][^:=#\n]*(?=:(?!:*=))/gm) ?? [];
  const targets = new Set(rules.flatMap((rule) => rule.split(/\s+/)));
  const make = (...names: string[]): string | undefined =>
    names.filter((name) => targets.has(name)).map((name) => `make ${name}`)[0];
  return {
    kind: 'make',
    gates: {
      build: make('build', 'all'),
      lint_fix: make('lint-fix', 'fmt', 'format'),
      lint: make('lint'),
      test: make('test', 'tests', 'check'),
    },
  };
}
