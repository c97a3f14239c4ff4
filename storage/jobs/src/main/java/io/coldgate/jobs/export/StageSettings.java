package io.coldgate.jobs.export;

import io.coldgate.jobs.compare.DuplicateKeyStage;
import io.coldgate.jobs.shuffle.ShuffleStage;

/**
 * Which stage to run, and how.
 *
 * @param onlyCopy whether MySQL no longer has the rows, so that one which cannot be stored stops the import
 *
 * @param mostListed differences of each bucket; the rest are only counted
 */
record StageSettings(Kind kind, boolean onlyCopy, int fileRows, long mostListed) {
    /** The stages. */
    enum Kind {
        IMPORT,
        KEYS,
        VALIDATE
    }

    ShuffleStage stage(StageContext place) {
        return switch (kind) {
            case IMPORT -> new ImportStage(place, this);
            case KEYS -> new DuplicateKeyStage(place.shard(), place.table());
            case VALIDATE -> new JoinStage(place, this);
        };
    }
}
