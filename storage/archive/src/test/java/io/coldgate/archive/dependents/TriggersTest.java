package io.coldgate.archive.dependents;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TriggersTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            true  | IF @coldgate_moving IS NULL THEN SET NEW.n = 1; END IF
            true  | BEGIN /* quiet */ if @Coldgate_Moving is null then IF 1 THEN DO 1; ELSE DO 'END IF'; END IF; end if; END
            true  | IF @coldgate_moving IS NULL THEN SET NEW.n = CASE WHEN 1 THEN 2 ELSE IF2(1) END; END IF
            true  | IF @coldgate_moving IS NULL THEN BEGIN DECLARE EXIT HANDLER FOR 1 IF 1 THEN DO 1; END IF; COMMIT; END; END IF
            true  | IF @coldgate_moving IS NULL THEN :NEW.n := 1; END IF
            false | IF @coldgate_moving IS NULL THEN DO 1; ELSEIF 1 THEN SET NEW.n = 1; END IF
            false | IF @coldgate_moving IS NULL THEN NULL; ELSIF 1 THEN :NEW.n := 1; END IF
            false | IF @coldgate_moving IS NULL THEN DO 1; /*!80000 ELSE DO 2; */ END IF
            false | SET NEW.n = 1
            false | IF @coldgate_moving IS NULL THEN DO 1; ELSE SET NEW.n = 1; END IF
            false | BEGIN IF @coldgate_moving IS NULL THEN DO 1; END IF; SET NEW.n = 1; END
            false | BEGIN IF @coldgate_moving IS NULL THEN DO 1; END IF; IF 1 THEN SET NEW.n = 1; END IF; END
            false | BEGIN SET NEW.n = 1; IF @coldgate_moving IS NULL THEN DO 1; END IF; END
            false | IF @coldgate_moving IS NULL OR 1 THEN SET NEW.n = 1; END IF
            false | IF @coldgate_moving IS NOT NULL THEN SET NEW.n = 1; END IF
            """)
    void onlyABodyThatIsWhollyInsideTheGuardIsQuiet(boolean guarded, String body) {
        assertThat(Triggers.isGuarded(body)).isEqualTo(guarded);
    }
}
