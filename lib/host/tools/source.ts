export type Progress = (line: string) => void;

/** One way to get a tool. */
export interface Source {
  /** Completes "Installing jj 0.40.0 from …". */
  name: string;
  /** Creates the folder `prefix`, with the program in its `bin`. */
  install(prefix: string, progress: Progress): Promise<void>;
}
