import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodTooLargeException;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Adds the hooks to each class file that the agent sends. It has a JVM of its own, so that its
 * objects are not in the recording, and its ASM does not meet the program's.
 *
 * <p>A request is a length and a class file. The answer is the same, with a length of zero for no
 * change, and then the fields that have been given numbers since the last answer.
 */
final class Rewriter {
  private static final int VERSION_OFFSET = 4;

  private Rewriter() {}

  public static void main(String[] arguments) throws IOException {
    var requests = new DataInputStream(new BufferedInputStream(System.in));
    var answers = new DataOutputStream(new BufferedOutputStream(System.out));
    var fields = new FieldNumbers();
    try {
      while (true) {
        byte[] rewritten = rewrite(requests.readNBytes(requests.readInt()), fields);
        answers.writeInt(rewritten.length);
        answers.write(rewritten);
        fields.writeNew(answers);
        answers.flush();
      }
    } catch (EOFException programHasEnded) {
      answers.close();
    }
  }

  /**
   * A method that would grow past the JVM's limit is left alone, and so is a class that ASM cannot
   * read. The JVM will refuse that class if it is malformed, and otherwise the recording's figures
   * show what was missed.
   */
  private static byte[] rewrite(byte[] original, FieldNumbers fields) {
    Set<String> tooLarge = new HashSet<>();
    while (true) {
      try {
        return rewrite(original, fields, tooLarge);
      } catch (MethodTooLargeException error) {
        if (!tooLarge.add(error.getMethodName() + error.getDescriptor())) return new byte[0];
      } catch (RuntimeException error) {
        return new byte[0];
      }
    }
  }

  private static byte[] rewrite(byte[] original, FieldNumbers fields, Set<String> spared) {
    // ASM refuses a class from a JDK that is newer than itself. The format has not changed since 17.
    var code = ByteBuffer.wrap(original.clone());
    int version = code.getInt(VERSION_OFFSET);
    if ((version & 0xffff) > Opcodes.V17) code.putInt(VERSION_OFFSET, Opcodes.V17);
    var reader = new ClassReader(code.array());
    var type = new ClassNode();
    reader.accept(type, 0);
    type.version = version;
    boolean hasChanged = false;
    for (MethodNode method : type.methods) {
      if (!spared.contains(method.name + method.desc))
        hasChanged |= new MethodHooks(type.name, method, fields).add();
    }
    if (!hasChanged) return new byte[0];
    // The hook for a static field needs a constant that names a class, and so Java 5, which is also
    // stricter about an interface's flags.
    if ((type.version & 0xffff) < Opcodes.V1_5) {
      type.version = Opcodes.V1_5;
      if ((type.access & Opcodes.ACC_INTERFACE) != 0) type.access &= ~Opcodes.ACC_SUPER;
    }
    var writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
    type.accept(writer);
    return writer.toByteArray();
  }
}
