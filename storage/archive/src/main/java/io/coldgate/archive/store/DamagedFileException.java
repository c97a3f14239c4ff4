package io.coldgate.archive.store;

import io.coldgate.core.error.ColdgateException;

/** A stored file is missing, or is not what was written. */
public final class DamagedFileException extends ColdgateException {
    private static final long serialVersionUID = 1L;

    public DamagedFileException(String location, String problem) {
        super("archive file " + location + " " + problem
                + "; check the `archive` setting, or restore the file from a backup or an earlier object version");
    }
}
