// PyTorch and NumPy as peers of `prim bench --peer`: this embeds the Python that `python3` names,
// and hands each call to arrays.py. Build it in this folder with
//
//     cc -shared -fPIC python.c $(python3-config --cflags --ldflags --embed) -o libpython_peer.so

#include <Python.h>

#include "peer.h"
#include <dlfcn.h>

__asm__(".section .rodata\nscript: .incbin \"arrays.py\"\n.byte 0\n.text");
extern const char script[] __attribute__((visibility("hidden")));

static PyObject *module;

static PyObject *start(void) {
  // Extension modules expect the interpreter's symbols to be global.
  Dl_info interpreter;
  dladdr(&PyType_Type, &interpreter);
  dlopen(interpreter.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  Py_InitializeEx(0);
  PyObject *code = Py_CompileString(script, "arrays.py", Py_file_input);
  return code ? PyImport_ExecCodeModule("arrays", code) : NULL;
}

// Null if a call gave a result, and otherwise the text of its exception.
static const char *outcome(PyObject *result) {
  static PyObject *message;
  if (result) {
    Py_DECREF(result);
    return NULL;
  }
  PyObject *type, *exception, *traceback;
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  Py_XSETREF(message, PyObject_Repr(exception));
  Py_XDECREF(type);
  Py_XDECREF(exception);
  Py_XDECREF(traceback);
  const char *text = message ? PyUnicode_AsUTF8(message) : NULL;
  return text ? text : "Python failed";
}

const char *peer_v2_prepare(const struct Task *task, struct Form *forms, size_t *count) {
  if (!module && !(module = start())) {
    return outcome(NULL);
  }
  return outcome(PyObject_CallMethod(module, "prepare", "nnn", (Py_ssize_t)task, (Py_ssize_t)forms,
                                     (Py_ssize_t)count));
}

const char *peer_v2_run(size_t form) {
  return outcome(PyObject_CallMethod(module, "run", "n", (Py_ssize_t)form));
}

const char *peer_v2_deliver(size_t form) {
  return outcome(PyObject_CallMethod(module, "deliver", "n", (Py_ssize_t)form));
}
