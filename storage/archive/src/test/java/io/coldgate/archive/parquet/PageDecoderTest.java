package io.coldgate.archive.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded columns of every encoding, written by the Parquet library and read by the decoder. */
class PageDecoderTest {
    @ParameterizedTest
    @ValueSource(
            strings = {"int", "int unsigned", "bigint", "double", "varbinary(40)", "blob", "binary(48)", "decimal(30,0)"
            })
    void everyValueComesBack(String declared) {
        ColumnType type = ColumnType.of(declared);
        Column column = new Column(1, 0, "c", type, true, false);
        TableLayout layout =
                new TableLayout(new TableName("s", "t"), List.of(column), List.of(column), null, List.of());
        Random random = new Random(declared.hashCode());
        for (int round = 0; round < 80; round++) {
            int bits = 1 + round % 64;
            int nullsInTen = random.nextInt(3) * random.nextInt(6);
            List<Object[]> rows = new ArrayList<>();
            for (int i = round < 8 ? round : random.nextInt(5000); i >= 0; i--) {
                long number = random.nextLong() >> (64 - bits);
                rows.add(new Object[] {random.nextInt(10) < nullsInTen ? null : value(type, number, random)});
            }
            ArchiveFileWriter.Written written = ArchiveFileWriter.write(layout, unused -> null, rows);
            FileIndex index = FileIndex.decode(written.index().cut(written.content(), 0, ""));
            FileIndex.Chunks chunks = index.entry(column).values();
            PageDecoder decoder = new PageDecoder(type);
            ColumnVector dictionary = chunks.dictionaries().get(0) == null
                    ? null
                    : decoder.all(StoredPage.of(chunks.dictionaries().get(0).cut(written.content(), 0, "")), null);
            List<Tuple> read = new ArrayList<>();
            for (Extent extent : chunks.pages()) {
                StoredPage stored = StoredPage.of(extent.cut(written.content(), 0, ""));
                ColumnVector page = decoder.all(stored, dictionary);
                int[] some = IntStream.concat(IntStream.of(0, page.size() - 1), random.ints(20, 0, page.size()))
                        .distinct()
                        .sorted()
                        .toArray();
                PageSearch search = new PageSearch(type, stored, dictionary);
                ColumnVector picked = search.pick(some);
                assertFindsEqualRows(search, page, rows.subList(read.size(), read.size() + page.size()), random);
                for (int i = 0; i < some.length; i++) {
                    assertThat(picked.get(i)).as("round " + round).isEqualTo(rows.get(read.size() + some[i])[0]);
                }
                IntStream.range(0, page.size()).forEach(row -> read.add(new Tuple(new Object[] {page.get(row)})));
            }
            assertThat(read)
                    .as("round " + round)
                    .isEqualTo(rows.stream().map(Tuple::new).toList());
        }
    }

    private static void assertFindsEqualRows(
            PageSearch search, ColumnVector decoded, List<Object[]> rows, Random random) {
        ValueOrder order = search.type().heldAsBytes() ? ValueOrder.Natural.BYTES : ValueOrder.Natural.SIGNED;
        for (int i = 0; i < 6; i++) {
            Object key =
                    i == 0 ? value(search.type(), random.nextLong(), random) : rows.get(random.nextInt(rows.size()))[0];
            BitSet among = new BitSet();
            int from = random.nextInt(rows.size()) * (i % 2);
            among.set(from, from + random.nextInt(rows.size() - from + 1));
            random.ints(i % 3 * 50, 0, rows.size()).forEach(among::flip);
            if (key != null) {
                int[] expected = among.stream()
                        .filter(row -> Objects.deepEquals(rows.get(row)[0], key))
                        .toArray();
                BitSet again = (BitSet) among.clone();
                search.retainKey(order, key, among);
                decoded.retainKey(order, key, again);
                assertThat(among.stream().toArray()).isEqualTo(expected);
                assertThat(again).isEqualTo(among);
            }
        }
    }

    private static Object value(ColumnType type, long number, Random random) {
        return switch (type.declared()) {
            case "int" -> (long) (int) number;
            case "int unsigned" -> number & 0xFFFF_FFFFL;
            case "double" -> Double.doubleToRawLongBits(number / 7.0);
            case "varbinary(40)" -> ("x".repeat(random.nextInt(3)) + (number == 0 ? "" : number)).getBytes(US_ASCII);
            // Long enough for a page to be cut into parts.
            case "blob" -> ("y".repeat((int) (number & 255)) + number + "z".repeat(40)).getBytes(US_ASCII);
            case "binary(48)" -> "%048x".formatted(number).getBytes(US_ASCII);
            case "decimal(30,0)" -> Values.fromUnscaled(type, BigInteger.valueOf(number));
            default -> number;
        };
    }
}
