#include <Python.h>

static const int rounds = 1;

static PyObject *total(PyObject *module, PyObject *bytes) {
    const char *data = PyBytes_AsString(bytes);
    if (!data) return NULL;
    Py_ssize_t size = PyBytes_Size(bytes);
    unsigned sum = 0;
    for (int round = 0; round < rounds; round++)
        for (Py_ssize_t i = 0; i < size; i++) sum = sum * 31 + data[i];
    return PyLong_FromUnsignedLong(sum);
}

static PyMethodDef methods[] = {{"total", total, METH_O, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_native", NULL, -1, methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&definition); }
