import fc from 'fast-check';
import { mask, Masker } from '../../lib/secrets/masking.ts';

test.each([
  ['each occurrence', 'a sk-12345678 b sk-12345678', ['sk-12345678'], 'a [secret] b [secret]'],
  ['no short value', 'port 3000 is true', ['3000', 'true', ''], 'port 3000 is true'],
  ['pattern characters as text', 'x $&.*(a+)[ y', ['$&.*(a+)['], 'x [secret] y'],
  ['a secret within another', 'password-and-more', ['password', 'password-and-more'], '[secret]'],
  ['overlapping secrets', '<abcdefghijkl>', ['abcdefgh', 'efghijkl'], '<[secret]>'],
  ['a secret in JSON', JSON.stringify({ out: 'top"\nsecret' }), ['top"\nsecret'], '{"out":"[secret]"}'],
])('masks %s', (_name, text, secrets, expected) => expect(mask(text, secrets)).toBe(expected));

test('a stream holds back only what could start a secret', () => {
  const masker = new Masker(['sk-12345678']);
  expect(masker.push('building…')).toBe('building…');
  expect(masker.push(' key sk-123')).toBe(' key ');
  expect(masker.push('45678')).toBe('[secret]');
  expect(masker.push(' task')).toBe(' ta');
  expect(masker.end()).toBe('sk');
});

test('chunks make no difference, and no secret gets through', () => {
  const unit = fc.constantFrom('a', 'a', 'a', 'b');
  const secrets = fc.array(fc.string({ unit, minLength: 8, maxLength: 11 }), { minLength: 1, maxLength: 3 });
  fc.assert(
    fc.property(secrets, fc.array(fc.string({ unit }), { minLength: 3 }), (values, chunks) => {
      const masker = new Masker(values);
      const output = chunks.map((chunk) => masker.push(chunk)).join('') + masker.end();
      return output === mask(chunks.join(''), values) && values.every((value) => !output.includes(value));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
