"""Small grids in the layouts of the published products, holding an ocean that is known by formula."""

import netCDF4
import numpy as np

LEVELS = np.array([0, 10, 20, 50, 100, 200, 500, 1000, 2000, 3000.0])


def east_of(longitudes, middle):
    return (np.asarray(longitudes) - middle + 180) % 360 - 180


def write(path, axes, variables, kind="NETCDF4"):
    """`axes` and `variables` map a name to (values, attributes). A variable is over all the axes."""
    with netCDF4.Dataset(path, "w", format=kind) as file:
        for name, (values, attributes) in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,)).setncatts(attributes)
            file[name][:] = values
        for name, (values, attributes) in variables.items():
            attributes = dict(attributes)
            stored = attributes.pop("type", "f4"), tuple(axes)
            file.createVariable(name, *stored, fill_value=attributes.pop("_FillValue", None)).setncatts(
                attributes
            )
            file[name][:] = np.ma.array(np.nan_to_num(values), mask=np.isnan(values))
    return str(path)


def seabed_grid(path, latitudes, longitudes, depth, names=("lat", "lon", "elevation"), **attributes):
    north, east, name = names
    axes = {north: (latitudes, {"units": "degrees_north"}), east: (longitudes, {"units": "degrees_east"})}
    depths = depth(*np.meshgrid(latitudes, longitudes, indexing="ij"))
    return write(path, axes, {name: (depths if name == "deptho" else -depths, attributes)})


def water_grid(path, latitudes, longitudes, times, unit, fields, names=("lat", "lon"), **time_attributes):
    """`fields` maps a name to (a function of step, depth, latitude and longitude; attributes)."""
    axes = {
        "time": (times, {"units": unit, **time_attributes}),
        "depth": (LEVELS, {"units": "m", "positive": "down"}),
        names[0]: (latitudes, {"units": "degrees_north"}),
        names[1]: (longitudes, {"units": "degrees_east"}),
    }
    mesh = np.meshgrid(np.arange(len(times)), LEVELS, latitudes, longitudes, indexing="ij")
    return write(path, axes, {name: (value(*mesh), extra) for name, (value, extra) in fields.items()})


def argo_file(path, profiles):
    """Each profile is (cycle, mode, flags). Raw salinity is 30, adjusted 35, and temperature is the cycle."""
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("N_PROF", len(profiles))
        file.createDimension("N_LEVELS", 4)
        cycles, modes, flags = zip(*profiles, strict=True)
        for name, kind, values in [("CYCLE_NUMBER", "i4", cycles), ("DATA_MODE", "S1", modes)]:
            file.createVariable(name, kind, ("N_PROF",))[:] = np.array(values, kind)
        for name in ("LATITUDE", "LONGITUDE"):
            file.createVariable(name, "f8", ("N_PROF",))[:] = 45
        for suffix, salt in (("", 30), ("_ADJUSTED", 35)):
            values = {"PRES": [10.3, 50, 100, 99999], "TEMP": np.array(cycles)[:, None], "PSAL": salt}
            for name, value in values.items():
                over = ("N_PROF", "N_LEVELS")
                file.createVariable(name + suffix, "f4", over, fill_value=99999)[:] = value
                marks = [list(each if name == "PSAL" else "111 ") for each in flags]
                file.createVariable(f"{name}{suffix}_QC", "S1", over, fill_value=b" ")[:] = np.array(
                    marks, "S1"
                )
    return str(path)
