package io.coldgate.jobs.load.convert;

import static java.util.Objects.requireNonNull;

import io.coldgate.jobs.load.input.RecordField;
import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Finds whether the day or the month comes first in a file's dates, such as {@code 15/01/2023}. The file is read once
 * more for that, when the first such date turns up. Thread-safe.
 */
final class DateOrderDetector {
    /** The two numbers before the year, and what follows the year. */
    static final Pattern YEAR_LAST = Pattern.compile("(?s)(\\d{1,2})([-/.])(\\d{1,2})\\2(\\d{4})(?!\\d)(.*)");

    private static final int MONTHS = 12;
    private static final int DAYS = 31;

    enum Order {
        DAY_FIRST,
        MONTH_FIRST,
        /** Either order reads every date of the field, or neither does. */
        UNKNOWN
    }

    private final FieldMapping mapping;
    private final BitSet dayFirst = new BitSet();
    private final BitSet monthFirst = new BitSet();
    private volatile boolean surveyed;

    DateOrderDetector(FieldMapping mapping) {
        this.mapping = mapping;
    }

    Order of(int field) {
        if (!surveyed) {
            survey();
        }
        return dayFirst.get(field) == monthFirst.get(field)
                ? Order.UNKNOWN
                : dayFirst.get(field) ? Order.DAY_FIRST : Order.MONTH_FIRST;
    }

    private synchronized void survey() {
        if (surveyed) {
            return;
        }
        int width = mapping.header().names().size();
        int[] dated = IntStream.range(0, width)
                .filter(field -> mapping.columnAt(field) != null
                        && requireNonNull(mapping.columnAt(field))
                                .type()
                                .family()
                                .hasDate())
                .toArray();
        try (FileSlicer slicer = new FileSlicer(mapping, Integer.MAX_VALUE)) {
            slicer.skipHeader();
            while (!slicer.atEnd()) {
                FileSlice slice = slicer.next();
                slice.forEach(0, slice.size(), (record, fields) -> {
                    for (int i = 0; fields != null && fields.length == width && i < dated.length; i++) {
                        note(dated[i], fields[dated[i]]);
                    }
                });
            }
        }
        surveyed = true;
    }

    private void note(int index, RecordField field) {
        Matcher date = YEAR_LAST.matcher(field.string().strip());
        if (date.matches()) {
            int first = Integer.parseInt(date.group(1));
            int second = Integer.parseInt(date.group(3));
            if (Math.min(first, second) <= MONTHS
                    && Math.max(first, second) > MONTHS
                    && Math.max(first, second) <= DAYS) {
                (first > second ? dayFirst : monthFirst).set(index);
            }
        }
    }
}
