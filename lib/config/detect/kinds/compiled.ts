import { chain, type ProjectCommands } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';

const CARGO = /^(?:cargo|rustfmt)$/;
const GO = /^(?:go|gofmt|gofumpt|goimports|golangci-lint|staticcheck|gotestsum|richgo)$/;

export function cargoCommands(files: ProjectFiles): ProjectCommands | undefined {
  if (!files.has('Cargo.toml')) return undefined;
  const locked = files.tracks('Cargo.lock');
  return {
    kind: 'cargo',
    programs: CARGO,
    setup: locked ? 'cargo fetch --locked' : 'cargo fetch',
    // Unlike `generate-lockfile`, this upgrades nothing.
    relock: locked ? 'cargo update --workspace' : undefined,
    gates: {
      build: ['cargo build --offline --workspace --all-targets'],
      lint_fix: ['cargo fmt --all'],
      lint: ['cargo clippy --offline --workspace --all-targets'],
      test: ['cargo test --offline --workspace'],
    },
    // Examples in doc comments are tests too.
    lacksTests: !files.find('**/*.rs').some((path) => /#\[[\w:]*test|```|doc = include_str/.test(files.text(path))),
    hasMembers: /^\[workspace\b/m.test(files.text('Cargo.toml')),
    cache: ['target'],
  };
}

export function goCommands(files: ProjectFiles): ProjectCommands | undefined {
  if (!files.tracks('go.mod', 'go.work')) return undefined;
  const isWorkspace = files.tracks('go.work');
  // `./...` stops at the edge of a module.
  const packages = isWorkspace ? "$(go list -m -f '{{.Path}}/...')" : './...';
  const isVendored = files.has('vendor/modules.txt');
  const tidy = isVendored ? 'go mod tidy && go mod vendor' : 'go mod tidy';
  return {
    kind: 'go',
    programs: GO,
    // Vetting fills the build cache in the home folder. Without it, every gate would compile the standard library.
    setup: chain([!isVendored && 'go mod download', `(go vet ${packages} || true)`]),
    relock: isWorkspace ? 'go mod download' : tidy,
    gates: {
      build: [`go build -o /dev/null ${packages}`],
      lint_fix: [`go fmt ${packages}`],
      lint: [`go vet ${packages}`],
      test: [`go test ${packages}`],
    },
    lacksTests: files.find('**/*_test.go').length === 0,
    hasMembers: isWorkspace,
  };
}

export function makeCommands(files: ProjectFiles): ProjectCommands | undefined {
  const file = ['GNUmakefile', 'makefile', 'Makefile'].find((name) => files.has(name));
  if (!file) return undefined;
  const rules = files.text(file).match(/^[\w.][^:=#\n]*(?=:(?!:*=))/gm) ?? [];
  const targets = new Set(rules.flatMap((rule) => rule.split(/\s+/)));
  const make = (...names: string[]): string | undefined =>
    names.filter((name) => targets.has(name)).map((name) => `make ${name}`)[0];
  return {
    kind: 'make',
    programs: /^g?make$/,
    hasMembers: false,
    gates: {
      build: [make('build', 'all')],
      lint_fix: [make('lint-fix', 'fmt', 'format')],
      lint: [make('lint')],
      test: [make('test', 'tests', 'check')],
    },
  };
}
