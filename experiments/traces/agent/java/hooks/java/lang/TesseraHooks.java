package java.lang;

import java.lang.ref.Reference;
import java.security.ProtectionDomain;
import jdk.internal.misc.Unsafe;

/**
 * What rewritten code calls. It lies in java.lang, which every module reads and every class loader
 * finds. It is not rewritten itself.
 */
public final class TesseraHooks {
  private static final long FIRST_ELEMENT;

  static {
    registerNatives();
    try {
      // The field is an int up to Java 24 and a long since, so no direct use would link with both.
      FIRST_ELEMENT = Unsafe.class.getField("ARRAY_OBJECT_BASE_OFFSET").getLong(null);
    } catch (ReflectiveOperationException error) {
      throw new InternalError(error);
    }
  }

  private TesseraHooks() {}

  private static native void registerNatives();

  /** The object is new, and all its references are null. */
  public static native void made(Object object);

  /** The object may be new, and may have been filled in by code that cannot be rewritten. */
  public static native void met(Object object);

  /** The JVM has written to the object's fields. */
  public static native void changed(Object object);

  public static native void cloned(Object original, Object copy);

  // These three come before the store, so that whoever sees its value is later in the journal.
  public static native void storingField(Object holder, Object value, int field);

  public static native void storingStatic(Object value, Class<?> holder, int field);

  public static native void storingElement(Object array, int index, Object value);

  public static native void clearing(Object reference);

  /** The program has asked for a collection, so this may be a moment that it cares about. */
  public static native void collecting();

  /** The JVM is about to shut down. */
  public static native void ending();

  public static void getting(Object object) {
    if (object instanceof Reference) gettingTarget(object);
  }

  public static void copied(Object from, int fromIndex, Object to, int toIndex, int count) {
    if (count > 0 && to instanceof Object[]) copiedElements(from, fromIndex, to, toIndex, count);
  }

  public static void storedInArray(Object array, int index) {
    if (array instanceof Object[]) storedElement(array, index);
  }

  public static void storedAt(Object holder, long offset) {
    if (holder instanceof Object[]) {
      storedElement(holder, (int) ((offset - FIRST_ELEMENT) / Unsafe.ARRAY_OBJECT_INDEX_SCALE));
    } else if (holder != null) {
      storedField(holder, offset);
    }
  }

  public static void storedAtIf(boolean hasStored, Object holder, long offset) {
    if (hasStored) storedAt(holder, offset);
  }

  /**
   * Takes the place of ClassLoader's. The JVM shows no hidden class to an agent, but the code of a
   * method handle that sets a field is in one. Reflection uses those from Java 18 on.
   */
  static Class<?> defineClass0(
      ClassLoader loader,
      Class<?> lookup,
      String name,
      byte[] code,
      int offset,
      int length,
      ProtectionDomain domain,
      boolean initialize,
      int flags,
      Object data) {
    if (loader == null && lookup.getName().equals("java.lang.invoke.LambdaForm")) {
      code = rewritten(code, offset, length);
      offset = 0;
      length = code.length;
    }
    return ClassLoader.defineClass0(
        loader, lookup, name, code, offset, length, domain, initialize, flags, data);
  }

  /** For the agent. */
  static long offsetOf(Class<?> holder, String field) {
    return Unsafe.getUnsafe().objectFieldOffset(holder, field);
  }

  private static native byte[] rewritten(byte[] code, int offset, int length);

  private static native void gettingTarget(Object reference);

  private static native void copiedElements(
      Object from, int fromIndex, Object to, int toIndex, int count);

  private static native void storedElement(Object array, int index);

  private static native void storedField(Object holder, long offset);
}
