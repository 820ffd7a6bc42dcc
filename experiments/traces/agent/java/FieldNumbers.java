import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.tree.FieldInsnNode;

/** A hook names a field by a number, because a string constant would be an object in the heap. */
final class FieldNumbers {
  private record Name(String owner, String name, String signature) {}

  private final Map<Name, Integer> numbers = new HashMap<>();
  private final List<Name> unsent = new ArrayList<>();

  int of(FieldInsnNode field) {
    return numbers.computeIfAbsent(
        new Name(field.owner, field.name, field.desc),
        name -> {
          unsent.add(name);
          return numbers.size();
        });
  }

  void writeNew(DataOutputStream answer) throws IOException {
    answer.writeInt(unsent.size());
    for (Name field : unsent) {
      answer.writeUTF(field.owner());
      answer.writeUTF(field.name());
      answer.writeUTF(field.signature());
    }
    unsent.clear();
  }
}
