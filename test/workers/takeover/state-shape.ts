// The type of all that a takeover reads, as lines that can be compared.
import ts from 'typescript';
import { packageFile } from '../../../lib/system/package.ts';

/** One line for each key, which ends with `?` if it is optional, and one for each type that it can have. */
export function stateShape() {
  const file = packageFile('workers/supervisor/takeover/snapshot.ts');
  const { config } = ts.readConfigFile(packageFile('tsconfig.json'), ts.sys.readFile);
  const program = ts.createProgram([file], ts.convertCompilerOptionsFromJson(config.compilerOptions, '.').options);
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  const lines = new Set();

  function describe(type, path) {
    const members = (type.isUnion() ? type.types : [type]).filter(({ flags }) => !(flags & ts.TypeFlags.Undefined));
    for (const member of members) {
      if (checker.isArrayType(member)) describe(checker.getTypeArguments(member)[0], `${path}[]`);
      else if (member.isIntersection() && member.types.every(checker.isArrayType))
        for (const list of member.types) describe(list, path);
      else if (member.flags & ts.TypeFlags.StructuredType) describeObject(member, path + tagOf(member, members));
      else lines.add(`${path} = ${checker.typeToString(member)}`);
    }
  }

  function describeObject(type, path) {
    for (const { type: entry } of checker.getIndexInfosOfType(type)) describe(entry, `${path}[*]`);
    for (const key of type.getProperties()) {
      // Every takeover makes the policy anew, from the settings. Batches are the journal's, which has its own version.
      if (key.name === 'policy' || key.name === 'unconfirmed') continue;
      lines.add(`${path}.${key.name}${key.flags & ts.SymbolFlags.Optional ? '?' : ''}`);
      describe(checker.getTypeOfSymbol(key), `${path}.${key.name}`);
    }
  }

  function tagOf(type, members) {
    const tags = ['kind', 'type'].flatMap((name) => type.getProperty(name) ?? []).map(checker.getTypeOfSymbol);
    const tag = tags.find((each) => each.isStringLiteral());
    return tag && members.length > 1 ? `(${tag.value})` : '';
  }

  const typeOf = (name) => checker.getDeclaredTypeOfSymbol(exported.find((symbol) => symbol.name === name));
  describe(typeOf('EpicSnapshot'), 'epic');
  describe(checker.getTypeOfSymbol(typeOf('NodeSnapshot').getProperty('saved')), 'node.saved');
  return [...lines].sort();
}

/** Why data of the shape `before` may not be data of the shape `now`. */
export function breakingChanges(before, now) {
  const [old, present] = [new Set(before), new Set(now)];
  const ownerOf = (key) => key.slice(0, key.lastIndexOf('.'));
  const isKey = (line) => !line.includes(' = ');
  const owners = new Set(before.filter(isKey).map(ownerOf));
  const gone = before.filter((line) => !present.has(line) && !present.has(`${line}?`));
  const required = now.filter(
    (line) => isKey(line) && !line.endsWith('?') && !old.has(line) && owners.has(ownerOf(line)),
  );
  return [...gone.map((line) => `gone: ${line}`), ...required.map((line) => `newly required: ${line}`)];
}
