/** What a reader lacks of a list. */
export interface ListChanges<T> {
  length: number;
  changed: [index: number, item: T][];
}

/** A long list that remembers when each item last changed, so that only those need to be sent. */
export class VersionedList<T> {
  private entries: { item: T; json: string; version: number }[] = [];

  update(items: T[], version: number): void {
    this.entries = items.map((item, index) => {
      const [json, last] = [JSON.stringify(item), this.entries[index]];
      return last?.json === json ? last : { item, json, version };
    });
  }

  since(version: number): ListChanges<T> {
    const changed: ListChanges<T>['changed'] = [];
    this.entries.forEach((entry, index) => entry.version > version && changed.push([index, entry.item]));
    return { length: this.entries.length, changed };
  }
}
