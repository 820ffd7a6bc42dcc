import static org.objectweb.asm.Opcodes.*;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.*;

/**
 * Adds calls of TesseraHooks to one method. The new code has no branch, and its spare local
 * variables are dead at every label, so the method's stack map frames stay valid. They are cleared
 * after use, because the interpreter would take them for roots.
 */
final class MethodHooks {
  private static final String OBJECT = "Ljava/lang/Object;";
  private static final String ONE_OBJECT = "(" + OBJECT + ")V";
  private static final String REFERENCE = "java/lang/ref/Reference";
  private static final String UNSAFE = "jdk/internal/misc/Unsafe";
  private static final Pattern UNSAFE_STORE =
      Pattern.compile("(put|getAndSet|(weakC|c)ompareAnd(Set|Exchange))(Reference|Object).*");

  private final String className;
  private final MethodNode method;
  private final FieldNumbers fields;
  private final int spare;

  MethodHooks(String className, MethodNode method, FieldNumbers fields) {
    this.className = className;
    this.method = method;
    this.fields = fields;
    spare = method.maxLocals;
  }

  /** Returns whether the method has changed. */
  boolean add() {
    AbstractInsnNode[] code = method.instructions.toArray();
    List<AbstractInsnNode> superCalls = superCalls(code);
    List<FieldInsnNode> earlyStores = new ArrayList<>();
    for (AbstractInsnNode instruction : code) {
      if (superCalls.remove(instruction)) {
        for (FieldInsnNode store : earlyStores) reportEarlyStore(instruction, store);
      } else if (instruction instanceof FieldInsnNode field) {
        if (field.desc.length() == 1) continue;
        if (field.getOpcode() == PUTSTATIC) hookStatic(field);
        if (field.getOpcode() != PUTFIELD) continue;
        if (!superCalls.isEmpty() && field.owner.equals(className)) earlyStores.add(field);
        else hookField(field);
      } else if (instruction instanceof MethodInsnNode call) {
        hookCall(call);
      } else {
        hookOther(instruction);
      }
    }
    // Every constructor leads here, also one that reflection or JNI has called.
    if (className.equals("java/lang/Object") && method.name.equals("<init>"))
      before(code[0], new VarInsnNode(ALOAD, 0), hook("made", ONE_OBJECT));
    return method.instructions.size() != code.length;
  }

  /** The calls that initialise `this`, which until then cannot be passed to a hook. */
  private List<AbstractInsnNode> superCalls(AbstractInsnNode[] code) {
    List<AbstractInsnNode> calls = new ArrayList<>();
    if (!method.name.equals("<init>")) return calls;
    int uninitialised = 0;
    for (AbstractInsnNode instruction : code) {
      if (instruction.getOpcode() == NEW) uninitialised++;
      if (instruction instanceof MethodInsnNode call && call.name.equals("<init>")) {
        if (uninitialised == 0) calls.add(call);
        else uninitialised--;
      }
    }
    return calls;
  }

  private void reportEarlyStore(AbstractInsnNode superCall, FieldInsnNode store) {
    after(
        superCall,
        new VarInsnNode(ALOAD, 0),
        op(DUP),
        new FieldInsnNode(GETFIELD, store.owner, store.name, store.desc),
        new LdcInsnNode(fields.of(store)),
        hook("storingField", "(" + OBJECT + OBJECT + "I)V"));
  }

  private void hookField(FieldInsnNode store) {
    if (!store.owner.equals(REFERENCE) || !store.name.equals("referent")) {
      before(
          store,
          op(DUP2),
          new LdcInsnNode(fields.of(store)),
          hook("storingField", "(" + OBJECT + OBJECT + "I)V"));
    } else if (method.name.equals("<init>")) {
      // One of our references gets its target when it is made, so that is put off until here.
      after(store, new VarInsnNode(ALOAD, 0), hook("met", ONE_OBJECT));
    } else {
      before(store, op(DUP2), op(POP), hook("clearing", ONE_OBJECT));
    }
  }

  /** The load initialises the class, whose own stores must come first in the journal. */
  private void hookStatic(FieldInsnNode store) {
    before(
        store,
        new FieldInsnNode(GETSTATIC, store.owner, store.name, store.desc),
        op(POP),
        op(DUP),
        new LdcInsnNode(Type.getObjectType(store.owner)),
        new LdcInsnNode(fields.of(store)),
        hook("storingStatic", "(" + OBJECT + "Ljava/lang/Class;I)V"));
  }

  private void hookOther(AbstractInsnNode instruction) {
    switch (instruction.getOpcode()) {
      case NEWARRAY, ANEWARRAY -> after(instruction, op(DUP), hook("made", ONE_OBJECT));
      case MULTIANEWARRAY -> after(instruction, op(DUP), hook("met", ONE_OBJECT));
      case INVOKEDYNAMIC -> {
        if (Type.getReturnType(((InvokeDynamicInsnNode) instruction).desc).getSort() >= Type.ARRAY)
          after(instruction, op(DUP), hook("met", ONE_OBJECT));
      }
      // The array stays on the stack, so that a NullPointerException can still say where it is from.
      case AASTORE ->
          before(
              instruction,
              new VarInsnNode(ASTORE, spare),
              op(DUP2),
              new VarInsnNode(ALOAD, spare),
              hook("storingElement", "(" + OBJECT + "I" + OBJECT + ")V"),
              new VarInsnNode(ALOAD, spare),
              op(ACONST_NULL),
              new VarInsnNode(ASTORE, spare));
      default -> {}
    }
  }

  /** These calls go to native or intrinsic methods, which have no code of their own to hook. */
  private void hookCall(MethodInsnNode call) {
    boolean isStatic = call.getOpcode() == INVOKESTATIC;
    if (!isStatic && call.desc.equals("()" + OBJECT)) {
      if (call.name.equals("get") && call.getOpcode() == INVOKEVIRTUAL)
        before(call, op(DUP), hook("getting", ONE_OBJECT));
      if (call.name.equals("clone")) {
        before(call, op(DUP));
        after(call, op(DUP_X1), hook("cloned", "(" + OBJECT + OBJECT + ")V"));
      }
    }
    if (call.owner.equals(UNSAFE) && !className.equals(UNSAFE)) {
      if (UNSAFE_STORE.matcher(call.name).matches()) hookUnsafe(call);
    }
    switch (call.owner + "." + call.name) {
      case "java/lang/System.arraycopy" -> afterWithArguments(call, 5, hook("copied", call.desc));
      case "java/lang/reflect/Array.newArray", "java/lang/reflect/Array.multiNewArray" ->
          after(call, op(DUP), hook("met", ONE_OBJECT));
      case "java/lang/Throwable.fillInStackTrace" -> {
        if (call.desc.startsWith("(I)")) after(call, op(DUP), hook("changed", ONE_OBJECT));
      }
      case "java/lang/invoke/MethodHandleNatives.resolve" ->
          after(call, op(DUP), hook("changed", ONE_OBJECT));
      case "java/lang/Class.initClassName" -> {
        before(call, op(DUP));
        after(call, op(SWAP), hook("changed", ONE_OBJECT));
      }
      case "java/lang/reflect/Array.set" ->
          afterWithArguments(call, 2, hook("storedInArray", "(" + OBJECT + "I)V"));
      case "java/lang/ClassLoader.defineClass0" -> {
        after(call, hook(call.name, call.desc));
        method.instructions.set(call, op(NOP));
      }
      case REFERENCE + ".clear0" -> before(call, op(DUP), hook("clearing", ONE_OBJECT));
      case "java/lang/Shutdown.runHooks" -> after(call, hook("ending", "()V"));
      case "java/lang/Shutdown.halt0" -> before(call, hook("ending", "()V"));
      case "java/lang/Runtime.gc" -> before(call, hook("collecting", "()V"));
      default -> {}
    }
  }

  private void hookUnsafe(MethodInsnNode call) {
    if (call.desc.endsWith("Z")) {
      afterWithArguments(call, 2, hook("storedAtIf", "(Z" + OBJECT + "J)V"));
      after(call, op(DUP));
    } else {
      afterWithArguments(call, 2, hook("storedAt", "(" + OBJECT + "J)V"));
    }
  }

  /** Passes the first few of a call's arguments to a hook, once the call has returned. */
  private void afterWithArguments(MethodInsnNode call, int count, AbstractInsnNode hook) {
    var saving = new InsnList();
    var restoring = new InsnList();
    var passing = new InsnList();
    var clearing = new InsnList();
    int local = spare;
    for (Type type : Type.getArgumentTypes(call.desc)) {
      saving.insert(new VarInsnNode(type.getOpcode(ISTORE), local));
      restoring.add(new VarInsnNode(type.getOpcode(ILOAD), local));
      if (passing.size() < count) passing.add(new VarInsnNode(type.getOpcode(ILOAD), local));
      if (type.getSort() >= Type.ARRAY) {
        clearing.add(op(ACONST_NULL));
        clearing.add(new VarInsnNode(ASTORE, local));
      }
      local += type.getSize();
    }
    saving.add(restoring);
    passing.add(clearing);
    passing.add(hook);
    method.instructions.insertBefore(call, saving);
    method.instructions.insert(call, passing);
  }

  private void before(AbstractInsnNode place, AbstractInsnNode... code) {
    for (AbstractInsnNode instruction : code) method.instructions.insertBefore(place, instruction);
  }

  /** The code comes straight after the place, and so before any that was put there earlier. */
  private void after(AbstractInsnNode place, AbstractInsnNode... code) {
    for (int i = code.length - 1; i >= 0; i--) method.instructions.insert(place, code[i]);
  }

  private static AbstractInsnNode op(int opcode) {
    return new InsnNode(opcode);
  }

  private static AbstractInsnNode hook(String name, String descriptor) {
    return new MethodInsnNode(INVOKESTATIC, "java/lang/TesseraHooks", name, descriptor, false);
  }
}
