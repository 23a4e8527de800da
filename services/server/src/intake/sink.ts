export interface AdmittedRecord {
  /** The id of its run. */
  key: string;
  value: string;
}

/** Where admitted records go. Calls may overlap, and a call's records keep their order. */
export interface RecordSink {
  /**
   * Resolves once the records would outlast a SIGKILL, and rejects when they should be sent again.
   * @param sender the name of their token
   * @param onTooLarge is given each record that can never be taken
   */
  append(records: AdmittedRecord[], sender: string, onTooLarge?: (record: AdmittedRecord) => void): Promise<void>;
}
